import { useId, type ComponentProps, type ReactNode, type SyntheticEvent } from "react";

/** A form's fields by name, trimmed. One that is absent reads as empty. */
export type Values = (name: string) => string;

export const submitting = (handle: (values: Values) => void) => (event: SyntheticEvent<HTMLFormElement>) => {
  event.preventDefault();
  const data = new FormData(event.currentTarget);
  handle((name) => (data.get(name) as string | null)?.trim() ?? "");
};

export const lines = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

type Labelled = { label: string; hint?: string };
type Wiring = { id: string; "aria-describedby"?: string };

function Frame({ label, hint, control }: Labelled & { control: (wiring: Wiring) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && (
        <p className="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

export function Field({ label, hint, ...rest }: Labelled & ComponentProps<"input">) {
  return (
    <Frame
      label={label}
      hint={hint}
      control={(wiring) => <input autoComplete="off" spellCheck={false} {...wiring} {...rest} />}
    />
  );
}

export function TextArea({ label, hint, ...rest }: Labelled & ComponentProps<"textarea">) {
  return (
    <Frame
      label={label}
      hint={hint}
      control={(wiring) => <textarea rows={3} spellCheck={false} {...wiring} {...rest} />}
    />
  );
}

export function Select({ label, hint, ...rest }: Labelled & ComponentProps<"select">) {
  return <Frame label={label} hint={hint} control={(wiring) => <select {...wiring} {...rest} />} />;
}

export function Check({ label, ...rest }: Labelled & ComponentProps<"input">) {
  return (
    <label className="check">
      <input type="checkbox" {...rest} />
      {label}
    </label>
  );
}

type SegmentedProps = {
  label: string;
  value: string;
  options: Record<string, string>;
  onChange: (value: string) => void;
};

export function Segmented({ label, value, options, onChange }: SegmentedProps) {
  return (
    <div className="segmented" role="group" aria-label={label}>
      {Object.entries(options).map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}
