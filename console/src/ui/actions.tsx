import { useMutation } from "@tanstack/react-query";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import { useEffect, useId, useRef, useState, type ReactNode } from "react";
import { refresh } from "../api/queries";
import { submitting, type Values } from "./forms";
import { Notice } from "./states";
import { toast } from "./toasts";

type Look = {
  label: string;
  icon?: LucideIcon;
  look?: string;
  /** Whom it acts on, where a list has many. */ of?: string;
};

/** What an action returns is shown as a toast. */
type Done = Promise<string | void>;

function Trigger({ label, icon, look = "", of, busy, onClick }: Look & { busy?: boolean; onClick: () => void }) {
  const Icon = busy ? LoaderCircle : icon;
  const name = of ? `${label} ${of}` : label;
  return (
    // Not `disabled`, which would drop the keyboard's focus.
    <button
      type="button"
      className={`button ${look}`}
      aria-label={name}
      title={look.includes("icon") ? label : undefined}
      aria-disabled={busy}
      onClick={busy ? undefined : onClick}
    >
      {Icon && <Icon className={busy ? "spin" : undefined} />}
      {!look.includes("icon") && label}
    </button>
  );
}

const announce = (message: string | void) => void (message && toast(message));

/** A button that acts at once. */
export function Action({ run, ...look }: Look & { run: () => Done }) {
  const action = useMutation({
    mutationFn: run,
    onSuccess: announce,
    onError: (error) => toast(error.message, "bad"),
    onSettled: refresh,
  });
  return <Trigger {...look} busy={action.isPending} onClick={() => action.mutate()} />;
}

type FormProps = {
  title: string;
  confirm: string;
  destructive?: boolean;
  run: (values: Values) => Done;
  children: ReactNode;
};

/** A button that asks first. */
export function DialogAction({ label, icon, look, of, ...form }: Look & FormProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Trigger label={label} icon={icon} look={look} of={of} onClick={() => setOpen(true)} />
      {open && <FormDialog {...form} onClose={() => setOpen(false)} />}
    </>
  );
}

function FormDialog({ title, confirm, destructive, run, children, onClose }: FormProps & { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => dialog.current?.showModal(), []);
  const action = useMutation({
    mutationFn: run,
    onSuccess: (message) => {
      dialog.current?.close();
      announce(message);
    },
    // The work goes on if the dialog is closed, and its failure must still be seen.
    onError: (error) => void (dialog.current?.open || toast(error.message, "bad")),
    onSettled: refresh,
  });
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form onSubmit={submitting((values) => void (action.isPending || action.mutate(values)))}>
        <h2 id={heading}>{title}</h2>
        {children}
        {action.error && <Notice tone="bad">{action.error.message}</Notice>}
        <div className="row end">
          <button type="button" className="button" onClick={() => dialog.current?.close()}>
            {action.isPending ? "Hide" : "Cancel"}
          </button>
          <button className={destructive ? "button destructive" : "button primary"} aria-disabled={action.isPending}>
            {action.isPending && <LoaderCircle className="spin" />}
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}
