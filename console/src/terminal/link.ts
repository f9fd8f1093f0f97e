import type { Terminal } from "@xterm/xterm";
import { currentToken } from "../session/oidc";
import { findShell, type Shell } from "./shell";

export type Status = { phase: "connecting" | "connected" | "reconnecting" | "ended"; detail?: string };

type Notice = { type: string; offset?: number; exit?: { exit_code: number }; code?: string; detail?: string };

const MOST_REPLAYED_BYTES = 256 * 1024;
const MOST_INPUT_BYTES = 64 * 1024;
/** A WebSocket cannot hold its sender back, so past this it is closed, and opened again once the screen has caught up. */
const MOST_UNDRAWN_BYTES = 4 * 1024 * 1024;
const MOST_RETRIES = 8;

/** Joins a terminal to the sandbox's shell. After a break it goes on at the same offset, so no output is lost or repeated. */
export class ShellLink {
  private socket?: WebSocket;
  private offset = 0;
  private undrawn = 0;
  private replaying = false;
  private retries = 0;
  private stopped = false;

  constructor(
    private readonly sandboxId: string,
    private readonly terminal: Terminal,
    private readonly report: (status: Status) => void,
  ) {
    terminal.onData((text) => this.type(new TextEncoder().encode(text)));
    terminal.onBinary((text) => this.type(Uint8Array.from(text, (letter) => letter.charCodeAt(0))));
    terminal.onResize(() => this.sendSize());
  }

  async start() {
    this.report({ phase: "connecting" });
    try {
      const shell = await findShell(this.sandboxId, { columns: this.terminal.cols, rows: this.terminal.rows });
      this.offset = Math.max(0, shell.backlog - MOST_REPLAYED_BYTES);
      this.replaying = shell.backlog > 0;
      await this.connect(shell);
    } catch (failure) {
      this.end((failure as Error).message);
    }
  }

  stop() {
    this.stopped = true;
    this.hangUp();
  }

  private async connect(shell: Shell) {
    const token = await currentToken();
    if (this.stopped) return;
    const route = `/v1/sandboxes/${this.sandboxId}/processes/${encodeURIComponent(shell.processId)}/terminal`;
    const url = `${location.origin.replace("http", "ws")}${route}?offset=${this.offset}`;
    const socket = (this.socket = new WebSocket(url, ["ramet.terminal", `bearer.${token}`]));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.sendSize();
      if (!this.replaying) this.report({ phase: "connected" });
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) =>
      typeof data === "string" ? this.heed(JSON.parse(data) as Notice) : this.draw(new Uint8Array(data), shell);
    const begun = Date.now();
    socket.onclose = () => {
      this.retries = Date.now() - begun > 30_000 ? 1 : this.retries + 1;
      if (this.retries > MOST_RETRIES) return this.end("The connection was lost.");
      this.report({ phase: "reconnecting" });
      setTimeout(() => void this.connect(shell), Math.min(8000, 250 * 2 ** this.retries));
    };
  }

  private draw(output: Uint8Array, shell: Shell) {
    this.retries = 0;
    this.offset += output.length;
    this.undrawn += output.length;
    const endsReplay = this.offset >= shell.backlog;
    const overflows = this.undrawn > MOST_UNDRAWN_BYTES;
    if (overflows) this.hangUp();
    this.terminal.write(output, () => {
      this.undrawn -= output.length;
      if (this.replaying && endsReplay && !this.stopped) {
        this.replaying = false;
        this.report({ phase: "connected" });
      }
      if (overflows) void this.connect(shell);
    });
  }

  private heed(notice: Notice) {
    if (notice.type === "offset" && notice.offset !== undefined) {
      this.offset = notice.offset;
    } else if (notice.type === "exit") {
      this.end(`The shell exited with ${notice.exit?.exit_code}.`);
    } else if (notice.type === "error" && notice.code !== "unavailable" && notice.code !== "unauthorized") {
      // Those two pass: hostd restarts, and a token is renewed.
      this.end(notice.detail);
    }
  }

  private type(input: Uint8Array<ArrayBuffer>) {
    // Old output holds questions to the terminal, whose answers would arrive as keystrokes.
    for (let start = 0; start < input.length && !this.replaying; start += MOST_INPUT_BYTES) {
      this.send(input.subarray(start, start + MOST_INPUT_BYTES));
    }
  }

  private sendSize() {
    this.send(JSON.stringify({ type: "resize", columns: this.terminal.cols, rows: this.terminal.rows }));
  }

  private send(message: string | Uint8Array<ArrayBuffer>) {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(message);
  }

  private end(detail?: string) {
    if (!this.stopped) this.report({ phase: "ended", detail });
    this.stop();
  }

  private hangUp() {
    const { socket } = this;
    this.socket = undefined;
    if (socket) {
      socket.onmessage = socket.onclose = null;
      // Browsers log an error for a socket that is closed while it opens.
      socket.onopen = () => socket.close();
      if (socket.readyState === WebSocket.OPEN) socket.close();
    }
  }
}
