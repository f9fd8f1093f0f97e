const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

export const MIB = 1024 * 1024;

export function bytes(size: number) {
  const power = Math.max(0, Math.min(UNITS.length - 1, Math.floor(Math.log2(size) / 10)));
  const value = size / 1024 ** power;
  return `${value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 })} ${UNITS[power]}`;
}

export const figure = (value: number) =>
  value.toLocaleString("en", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

export const count = (amount: number, one: string, many = `${one}s`) =>
  `${figure(amount)} ${amount === 1 ? one : many}`;

export function duration(seconds: number) {
  if (seconds < 1) return `${Math.max(0, Math.round(seconds * 1000))} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const [large, small, rest] = seconds < 3600 ? ["min", "s", seconds] : ["h", "min", seconds / 60];
  const left = Math.floor(rest % 60);
  return `${Math.floor(rest / 60)} ${large}${left ? ` ${left} ${small}` : ""}`;
}

export function ago(instant: string, now: number) {
  const minutes = Math.floor((now - Date.parse(instant)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`;
}

/** How long something took, or has taken so far. */
export const lasted = (work: { created_at: string; finished_at?: string | null }, now: number) =>
  duration(((work.finished_at ? Date.parse(work.finished_at) : now) - Date.parse(work.created_at)) / 1000);

export const words = (wireName: string) => wireName.replaceAll("_", " ");

export const size = (machine: { vcpus: number; memory_mib: number }) =>
  `${machine.vcpus} vCPU · ${bytes(machine.memory_mib * MIB)}`;

/** A string for sh -c, or a list of arguments. */
export const commandLine = (command: unknown) =>
  Array.isArray(command)
    ? command.map((word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word))).join(" ")
    : String(command);

/** Drops the colours and cursor movements that programs write for a terminal. */
// eslint-disable-next-line no-control-regex
export const plain = (output: string) => output.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, "");
