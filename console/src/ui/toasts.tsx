import { CircleAlert, CircleCheck, X } from "lucide-react";
import { Store, useStore } from "./store";

type Toast = { id: number; text: string; tone: "good" | "bad" };

const toasts = new Store<Toast[]>([]);
let nextId = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((each) => each.id !== id));

/** A failure stays until it is dismissed, since it may have come while nobody was looking. */
export function toast(text: string, tone: Toast["tone"] = "good") {
  const id = nextId++;
  toasts.set([...toasts.get().slice(-3), { id, text, tone }]);
  if (tone === "good") {
    setTimeout(() => dismiss(id), 4000);
  }
}

export function Toasts() {
  return (
    <div className="toasts" role="status">
      {useStore(toasts).map(({ id, text, tone }) => (
        <div key={id} className={`toast ${tone}`}>
          {tone === "good" ? <CircleCheck /> : <CircleAlert />}
          <span>{text}</span>
          <button className="button quiet icon" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
