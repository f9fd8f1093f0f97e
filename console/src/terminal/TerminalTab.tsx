import "@xterm/xterm/css/xterm.css";
import "./terminal.css";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { useEffect, useRef, useState } from "react";
import type { Sandbox } from "../api/types";
import { Check } from "../ui/forms";
import { ShellLink, type Status } from "./link";
import { withStrictStyles } from "./strictStyles";

const FONT = '"JetBrains Mono Variable", monospace';
const COLOURS = {
  background: "#0d1110",
  foreground: "#dde3df",
  cursor: "#f5bd3a",
  selectionBackground: "#2f4a3f",
  red: "#f4877d",
  green: "#62d19c",
  yellow: "#f5bd3a",
  blue: "#7db4f7",
  magenta: "#c9a2f5",
  cyan: "#68d0d6",
  brightRed: "#ffa69e",
  brightGreen: "#86e3b6",
  brightBlue: "#9cc7fb",
};
const PHASES = { connecting: "Connecting…", connected: "Connected", reconnecting: "Reconnecting…", ended: "Ended" };

export default function TerminalTab({ sandbox: { sandbox_id: id } }: { sandbox: Sandbox }) {
  const screen = useRef<HTMLDivElement>(null);
  const bar = useRef<HTMLDivElement>(null);
  const [status, setStatus] = useState<Status>({ phase: "connecting" });
  const [attempt, setAttempt] = useState(0);
  const [spoken, setSpoken] = useState(false);

  useEffect(() => {
    const parent = screen.current!;
    const terminal = new Terminal({
      fontFamily: FONT,
      fontSize: 13,
      lineHeight: 1.25,
      scrollback: 5000,
      minimumContrastRatio: 4.5,
      screenReaderMode: spoken,
      theme: COLOURS,
    });
    const fit = new FitAddon();
    terminal.loadAddon(fit);
    // Tab belongs to the shell, so the keyboard needs another way out.
    terminal.attachCustomKeyEventHandler((event) => {
      const leaves = event.ctrlKey && event.key === ".";
      if (leaves) bar.current?.focus();
      return !leaves;
    });
    const link = new ShellLink(id, terminal, setStatus);
    const resizes = new ResizeObserver(() => fit.fit());
    let gone = false;
    let removeStyles: (() => void) | undefined;
    const open = () => {
      if (gone) return;
      removeStyles = withStrictStyles(() => terminal.open(parent));
      fit.fit();
      terminal.focus();
      resizes.observe(parent);
      void link.start();
    };
    // The cells are measured once, so the font must be there first.
    document.fonts.load(`13px ${FONT}`).then(open, open);
    return () => {
      gone = true;
      resizes.disconnect();
      link.stop();
      terminal.dispose();
      removeStyles?.();
    };
  }, [id, attempt, spoken]);

  return (
    <div className="console-terminal">
      <div ref={screen} className="terminal-screen" />
      <div ref={bar} className="terminal-bar row" tabIndex={-1}>
        <span role="status" className={`terminal-status ${status.phase}`}>
          {status.detail ?? PHASES[status.phase]}
        </span>
        {status.phase === "ended" && (
          <button className="button small" onClick={() => setAttempt(attempt + 1)}>
            Connect again
          </button>
        )}
        <span className="push">
          <kbd>Ctrl</kbd> <kbd>.</kbd> leaves the terminal
        </span>
        <Check label="Screen reader" checked={spoken} onChange={(event) => setSpoken(event.target.checked)} />
      </div>
    </div>
  );
}
