import { anonymous, answer } from "../api/client";
import { askOtherTabs, bearer, looksLikeCredential, session, signOut } from "./credentials";
import { CALLBACK_PATH, finishSignIn } from "./oidc";

/** Any page can link here with its author's key, who would then get what the user types and uploads. */
async function mayTakeLink(token: string) {
  if (!session.get().token) await askOtherTabs();
  const current = session.get().token;
  return !current || current === token || confirm("This link signs you in with another key. Do you trust it?");
}

/** Takes the credentials from wherever they are, and leaves none in the address. */
export async function startSession() {
  const link = new URLSearchParams(location.hash.slice(1));
  const path = location.pathname.startsWith("/console") ? location.pathname : "/console/";
  history.replaceState(null, "", path + location.search);
  // Pasting a link over the same address changes only the fragment, which loads nothing.
  addEventListener("hashchange", () => location.hash.includes("_key=") && location.reload());

  const [token, operatorKey] = ["api_key", "operator_key"].map((name) => link.get(name) ?? "");
  if (token && looksLikeCredential(token)) {
    if (await mayTakeLink(token)) {
      session.set({ token, operatorKey: operatorKey && looksLikeCredential(operatorKey) ? operatorKey : undefined });
    }
  } else if (path === CALLBACK_PATH) {
    try {
      const signedIn = await finishSignIn();
      await answer(anonymous.GET("/v1/tenant", bearer(signedIn.token ?? "")));
      session.set(signedIn);
    } catch (failure) {
      signOut(`Single sign-on failed: ${(failure as Error).message}`);
    }
  } else if (!session.get().token) {
    await askOtherTabs();
  }
}
