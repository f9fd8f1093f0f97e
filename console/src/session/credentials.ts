import type { Schemas } from "../api/types";
import { Store } from "../ui/store";

/** How an OIDC token is replaced before it expires. */
export type Renewal = { client: Schemas["OidcClient"]; refreshToken: string; dueAt: number };

export type Session = {
  /** An API key or an OIDC token. */
  token?: string;
  renewal?: Renewal;
  operatorKey?: string;
  /** Why the sign-in page is shown. */
  notice?: string;
};

const STORAGE_KEY = "ramet.session.v1";
const HANDOVER_MS = 150;

// Credentials last as long as a tab does, and are never in a cookie, which a preview could make the browser send.
export const session = new Store<Session>(stored());
session.subscribe(() => {
  const { token, renewal, operatorKey } = session.get();
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ token, renewal, operatorKey }));
});

function stored(): Session {
  try {
    return (JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}") as Session | null) ?? {};
  } catch {
    return {};
  }
}

type Message =
  | { type: "ask" | "sign-out" }
  | { type: "offer"; session: Session }
  | { type: "renewed"; spent: string; token: string; renewal?: Renewal };

const tabs = new BroadcastChannel(STORAGE_KEY);
export const tellOtherTabs = (message: Message) => tabs.postMessage(message);

tabs.addEventListener("message", ({ data }: MessageEvent<Message>) => {
  const own = session.get();
  if (data.type === "ask" && own.token) {
    tellOtherTabs({ type: "offer", session: own });
  } else if (data.type === "offer" && !own.token && !own.notice) {
    session.set(data.session);
  } else if (data.type === "renewed" && own.renewal?.refreshToken === data.spent) {
    session.set({ ...own, token: data.token, renewal: data.renewal });
  } else if (data.type === "sign-out") {
    signOut();
  }
});

/** A new tab takes the session of one that is open, so that bookmarks and links work without another sign-in. */
export async function askOtherTabs() {
  tellOtherTabs({ type: "ask" });
  await new Promise((resolve) => setTimeout(resolve, HANDOVER_MS));
}

export function signOut(notice?: string) {
  session.set({ notice });
}

export function signOutEverywhere() {
  tellOtherTabs({ type: "sign-out" });
  signOut();
}

export function dropOperatorKey() {
  session.set({ ...session.get(), operatorKey: undefined });
}

/** Anything else could not even be sent in a header. */
export const looksLikeCredential = (text: string) => /^[!-~]+$/.test(text);

export function bearer(credential: string) {
  if (!looksLikeCredential(credential)) {
    throw new Error("A key has only ASCII letters, digits and punctuation, and no spaces.");
  }
  return { headers: { Authorization: `Bearer ${credential}` } };
}
