import { answer, api, byId } from "../api/client";

const MARK = "ramet-console";
// Not a login shell, whose /etc/profile would replace the template's PATH.
const COMMAND = ["sh", "-c", "command -v bash >/dev/null && exec bash; exec sh", MARK];

export const isConsoleShell = (process: { command?: string[] | null }) => process.command?.[3] === MARK;

export type Shell = { processId: string; /** How much it had written when it was found. */ backlog: number };

/** The console's shell in this sandbox, which a fork inherits with its history, or else a new one. */
export async function findShell(id: string, pty: { columns: number; rows: number }): Promise<Shell> {
  const running = (await answer(api.GET("/v1/sandboxes/{id}/processes", byId(id)))).processes.findLast(isConsoleShell);
  if (running) {
    return { processId: running.process_id, backlog: running.next_offset };
  }
  const body = { command: COMMAND, env: { TERM: "xterm-256color", COLORTERM: "truecolor" }, pty };
  const started = await answer(api.POST("/v1/sandboxes/{id}/processes", { ...byId(id), body }));
  return { processId: started.process_id, backlog: 0 };
}
