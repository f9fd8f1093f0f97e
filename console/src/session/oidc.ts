import * as oauth from "oauth4webapi";
import type { Schemas } from "../api/types";
import { session, signOut, tellOtherTabs, type Session } from "./credentials";

type Client = Schemas["OidcClient"];
type Attempt = { state: string; nonce: string; verifier: string; returnTo: string };

export const CALLBACK_PATH = "/console/callback";
const ATTEMPT_KEY = "ramet.oidc-attempt.v1";
const CLIENT_KEY = "ramet.oidc-client.v1";
/** The share of a token's life after which it is renewed. */
const RENEW_AFTER = 0.8;

async function providerOf(client: Client) {
  const issuer = new URL(client.issuer);
  // api takes an http issuer only on loopback.
  const options = { [oauth.allowInsecureRequests]: issuer.protocol === "http:" };
  const server = await oauth.processDiscoveryResponse(issuer, await oauth.discoveryRequest(issuer, options));
  return { server, self: { client_id: client.client_id }, options };
}

/** Leaves for the provider, to come back to this address. */
export async function beginSignIn(client: Client) {
  if (!isSecureContext) {
    throw new Error("Single sign-on needs the console to be served over HTTPS, or from this machine.");
  }
  const { server } = await providerOf(client).catch((failure: Error) => {
    throw new Error(`Cannot read the configuration of ${client.issuer}: ${failure.message}`);
  });
  const attempt: Attempt = {
    state: oauth.generateRandomState(),
    nonce: oauth.generateRandomNonce(),
    verifier: oauth.generateRandomCodeVerifier(),
    returnTo: location.pathname + location.search,
  };
  const url = new URL(server.authorization_endpoint ?? "");
  const parameters = {
    response_type: "code",
    client_id: client.client_id,
    redirect_uri: location.origin + CALLBACK_PATH,
    scope: client.scope,
    audience: client.audience,
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: await oauth.calculatePKCECodeChallenge(attempt.verifier),
    code_challenge_method: "S256",
  };
  Object.entries(parameters).forEach(([name, value]) => url.searchParams.set(name, value));
  sessionStorage.setItem(ATTEMPT_KEY, JSON.stringify(attempt));
  sessionStorage.setItem(CLIENT_KEY, JSON.stringify(client));
  location.assign(url);
}

/** Trades the code in the address for a session. The address is cleaned first, whatever comes of it. */
export async function finishSignIn(): Promise<Session> {
  const callback = new URL(location.href);
  const attempt = JSON.parse(sessionStorage.getItem(ATTEMPT_KEY) ?? "null") as Attempt | null;
  const client = JSON.parse(sessionStorage.getItem(CLIENT_KEY) ?? "null") as Client | null;
  sessionStorage.removeItem(ATTEMPT_KEY);
  sessionStorage.removeItem(CLIENT_KEY);
  history.replaceState(null, "", attempt?.returnTo ?? "/console/");
  if (!attempt || !client) {
    throw new Error("it did not begin in this tab.");
  }
  const { server, self, options } = await providerOf(client);
  try {
    const code = oauth.validateAuthResponse(server, self, callback, attempt.state);
    const redirect = location.origin + CALLBACK_PATH;
    const response = await oauth.authorizationCodeGrantRequest(
      server,
      self,
      oauth.None(),
      code,
      redirect,
      attempt.verifier,
      options,
    );
    const expected = { expectedNonce: attempt.nonce, requireIdToken: true };
    return sessionOf(client, await oauth.processAuthorizationCodeResponse(server, self, response, expected));
  } catch (failure) {
    const refused = failure instanceof oauth.AuthorizationResponseError || failure instanceof oauth.ResponseBodyError;
    throw refused ? new Error(`the provider answered "${failure.error_description ?? failure.error}".`) : failure;
  }
}

/** An ID token is addressed to the client, so it is the credential where that is the audience which api expects. */
function sessionOf(client: Client, tokens: oauth.TokenEndpointResponse, earlierRefreshToken?: string) {
  const claims = client.audience === client.client_id ? oauth.getValidatedIdTokenClaims(tokens) : undefined;
  const lifeSeconds = claims ? claims.exp - claims.iat : tokens.expires_in;
  const refreshToken = tokens.refresh_token ?? earlierRefreshToken;
  return {
    token: (claims && tokens.id_token) ?? tokens.access_token,
    renewal:
      refreshToken && lifeSeconds
        ? { client, refreshToken, dueAt: Date.now() + lifeSeconds * 1000 * RENEW_AFTER }
        : undefined,
  };
}

/** The tenant's credential, renewed first if that is due. */
export async function currentToken() {
  if (dueRenewal()) {
    // A provider may take the second use of a refresh token for theft, so requests and tabs take turns.
    await navigator.locks.request("ramet.oidc-renewal", renew);
  }
  return session.get().token;
}

function dueRenewal() {
  const { renewal } = session.get();
  return renewal && renewal.dueAt <= Date.now() ? renewal : undefined;
}

async function renew() {
  const due = dueRenewal();
  if (!due) {
    return;
  }
  const stands = () => session.get().renewal === due;
  try {
    const { server, self, options } = await providerOf(due.client);
    if (!stands()) {
      return;
    }
    const response = await oauth.refreshTokenGrantRequest(server, self, oauth.None(), due.refreshToken, options);
    const next = sessionOf(
      due.client,
      await oauth.processRefreshTokenResponse(server, self, response),
      due.refreshToken,
    );
    if (stands()) {
      session.set({ ...session.get(), ...next });
      tellOtherTabs({ type: "renewed", spent: due.refreshToken, ...next });
    }
  } catch (failure) {
    if (stands() && failure instanceof oauth.ResponseBodyError) {
      signOut("Your session at the identity provider has ended. Sign in again.");
    } else if (stands()) {
      // The provider is not answering, and the token is good for a while yet.
      session.set({ ...session.get(), renewal: { ...due, dueAt: Date.now() + 10_000 } });
    }
  }
}
