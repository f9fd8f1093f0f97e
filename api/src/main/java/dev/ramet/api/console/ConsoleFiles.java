package dev.ramet.api.console;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.Serial;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Serves the built console. Its views are under /console, so that they can never hide a route. */
final class ConsoleFiles extends HttpFilter {
    @Serial
    private static final long serialVersionUID = 1;

    private static final String ASSETS = "/console/assets/";
    private static final Pattern ASSET_NAME = Pattern.compile("[\\w-]+\\.(\\w+)");
    private static final Map<String, String> TYPES = Map.of(
            "js", "text/javascript;charset=utf-8",
            "css", "text/css;charset=utf-8",
            "svg", "image/svg+xml",
            "txt", "text/plain;charset=utf-8",
            "woff2", "font/woff2");

    private final transient @Nullable Path folder;
    private final String policy;

    ConsoleFiles(@Nullable Path folder, String policy) {
        this.folder = folder;
        this.policy = policy;
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        String path = request.getRequestURI();
        boolean reads = request.getMethod().equals("GET") || request.getMethod().equals("HEAD");
        if (folder == null
                || !reads
                || !(path.equals("/") || path.equals("/console") || path.startsWith("/console/"))) {
            chain.doFilter(request, response);
        } else if (!path.startsWith(ASSETS)) {
            if (!send(folder.resolve("index.html"), "text/html;charset=utf-8", "no-store", response)) {
                chain.doFilter(request, response);
            }
        } else if (!sendAsset(folder.resolve("assets"), path.substring(ASSETS.length()), response)) {
            chain.doFilter(request, response);
        }
    }

    /** An asset's name has a digest of its content, so it can be kept for ever. */
    private boolean sendAsset(Path assets, String name, HttpServletResponse response) throws IOException {
        Matcher parts = ASSET_NAME.matcher(name);
        String type = parts.matches() ? TYPES.get(parts.group(1)) : null;
        return type != null && send(assets.resolve(name), type, "public, max-age=31536000, immutable", response);
    }

    /** Returns false, and sends nothing, if there is no such file. */
    private boolean send(Path file, String type, String caching, HttpServletResponse response) throws IOException {
        if (!Files.isRegularFile(file)) {
            return false;
        }
        byte[] content = Files.readAllBytes(file);
        response.setContentType(type);
        response.setContentLength(content.length);
        response.setHeader("Cache-Control", caching);
        response.setHeader("Content-Security-Policy", policy);
        response.setHeader("X-Content-Type-Options", "nosniff");
        response.setHeader("Referrer-Policy", "no-referrer");
        response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
        response.getOutputStream().write(content);
        return true;
    }
}
