package dev.ramet.server;

import java.util.List;
import java.util.stream.Stream;

/** The client's settings as E2B's SDKs take them. */
final class E2bExports {
    private static final String URL = "export RAMET_URL=";
    private static final String KEY = "export RAMET_API_KEY=ramet_";

    private E2bExports() {}

    static List<String> of(List<String> exports) {
        String url = after(URL, exports) + "/e2b";
        return Stream.of("API_URL=" + url, "SANDBOX_URL=" + url, "API_KEY=e2b_" + after(KEY, exports))
                .map(setting -> "export E2B_" + setting)
                .toList();
    }

    private static String after(String start, List<String> exports) {
        return exports.stream()
                .filter(line -> line.startsWith(start))
                .findFirst()
                .orElseThrow(() -> new LaunchException("client.env is damaged: run 'ramet-server down', then 'up'"))
                .substring(start.length());
    }
}
