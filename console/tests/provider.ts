import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

export const ISSUER = process.env.RAMET_OIDC_ISSUER!;
export const TOKEN_SECONDS = 600;

/** A real OpenID provider that demands PKCE. Its login page takes any name, which is then the tenant. */
export async function startProvider() {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  const provider = new Provider(ISSUER, {
    clients: [
      {
        client_id: "ramet-console",
        token_endpoint_auth_method: "none",
        grant_types: ["authorization_code", "refresh_token"],
        redirect_uris: [`${process.env.RAMET_URL}/console/callback`],
      },
    ],
    jwks: { keys: [key] },
    cookies: { keys: ["for the tests"] },
    pkce: { required: () => true },
    clientBasedCORS: (_, origin) => origin === process.env.RAMET_URL,
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    extraTokenClaims: (_, token) => ({ ramet_tenant: "accountId" in token ? token.accountId : undefined }),
    issueRefreshToken: () => true,
    ttl: {
      AccessToken: TOKEN_SECONDS,
      IdToken: 3600,
      Grant: 3600,
      Interaction: 3600,
      RefreshToken: 3600,
      Session: 3600,
    },
    features: {
      devInteractions: { enabled: false },
      resourceIndicators: {
        defaultResource: () => "urn:ramet",
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: "", audience: "ramet", accessTokenFormat: "jwt" }),
      },
    },
  });
  const grants: string[] = [];
  provider.on("grant.success", (context) => grants.push(String(context.oidc.params?.grant_type)));
  const serve = provider.callback();

  const server = createServer((request, response) => {
    const url = new URL(request.url!, ISSUER);
    const accountId = url.searchParams.get("name");
    if (url.pathname === "/favicon.ico") {
      response.writeHead(204).end();
    } else if (!url.pathname.startsWith("/interaction/")) {
      void serve(request, response);
    } else if (accountId === null) {
      response
        .writeHead(200, { "Content-Type": "text/html" })
        .end('<form><input name="name" aria-label="Who are you?"></form>');
    } else if (accountId === "") {
      void provider.interactionFinished(request, response, {
        error: "access_denied",
        error_description: "no name was given",
      });
    } else {
      const grant = new provider.Grant({ accountId, clientId: "ramet-console" });
      grant.addOIDCScope("openid");
      void grant
        .save()
        .then((grantId) =>
          provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId } }),
        );
    }
  });
  await once(server.listen(Number(new URL(ISSUER).port), "127.0.0.1"), "listening");
  return {
    grants,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
