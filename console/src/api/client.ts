import createClient from "openapi-fetch";
import { dropOperatorKey, session, signOut } from "../session/credentials";
import { currentToken } from "../session/oidc";
import type { paths } from "./schema";
import type { Schemas } from "./types";

/** A problem document. Its message is the server's own, which says what to do. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly requestId?: string,
  ) {
    super(message);
  }
}

/** Sends no credential of its own. */
export const anonymous = createClient<paths>();

/** Sends the operator's key to the operator's routes, and the tenant's credential to the rest. */
export const api = createClient<paths>();

const isOperators = (schemaPath: string) => schemaPath.startsWith("/v1/admin/");

api.use({
  async onRequest({ request, schemaPath }) {
    const credential = isOperators(schemaPath) ? session.get().operatorKey : await currentToken();
    request.headers.set("Authorization", `Bearer ${credential ?? ""}`);
  },
  onResponse({ request, response, schemaPath }) {
    const sent = request.headers.get("Authorization")?.slice("Bearer ".length);
    const { token, operatorKey } = session.get();
    // A late refusal of an earlier credential must not end the session that has replaced it.
    if (response.status === 401 && isOperators(schemaPath) && sent === operatorKey) {
      dropOperatorKey();
    } else if (response.status === 401 && sent === token) {
      signOut("Your credential has expired or was revoked. Sign in again.");
    }
  },
});

type Answer<T> = { data?: T; error?: unknown; response: Response };

/** The body of a successful call. Anything else is thrown. */
export async function answer<T>(call: Promise<Answer<T>>): Promise<T> {
  const { data, error, response } = await call.catch((failure: unknown) => {
    throw failure instanceof TypeError ? new ApiError("The server is not answering.", 0) : failure;
  });
  if (!response.ok) {
    const problem = error as Partial<Schemas["Problem"]> | undefined;
    throw new ApiError(
      problem?.detail ?? `The server answered ${response.status}.`,
      response.status,
      problem?.request_id,
    );
  }
  return data as T;
}

const isOperation = (body: unknown): body is Schemas["Operation"] =>
  typeof body === "object" && body !== null && "operation_id" in body;

/** As `answer`, and follows an operation that outlasts its request to its end. */
export async function outcome<T>(call: Promise<Answer<T>>): Promise<T | Schemas["Operation"]> {
  let body: T | Schemas["Operation"] = await answer(call);
  while (isOperation(body) && body.state === "running") {
    const path: { operation_id: string } = { operation_id: body.operation_id };
    body = await answer(api.GET("/v1/operations/{operation_id}", { params: { path, query: { wait: 30 } } }));
  }
  if (isOperation(body) && body.error) {
    throw new ApiError(body.error.detail, body.error.status, body.error.request_id);
  }
  return body;
}

export const MOST_ITEMS = 10_000;

/** Reads a list to its end, or until it has `most` items. */
export async function everyPage<Page extends { next_cursor?: string | null }, Item>(
  read: (query: { limit: number; cursor?: string }) => Promise<Answer<Page>>,
  itemsOf: (page: Page) => Item[],
  most = MOST_ITEMS,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await answer(read({ limit: Math.min(1000, most - items.length), cursor }));
    items.push(...itemsOf(page));
    cursor = page.next_cursor ?? undefined;
  } while (cursor && items.length < most);
  return items;
}

/** The parameters of a route that has only an `{id}`. */
export const byId = (id: string) => ({ params: { path: { id } } });
