import type { ComponentChildren, ComponentProps } from "preact";

export type Values = Record<string, string>;

interface FormProps extends ComponentProps<"form"> {
  /** Gets the fields by name, trimmed. */
  onSend: (values: Values, form: HTMLFormElement) => void;
}

export function Form({ onSend, ...props }: FormProps) {
  return (
    <form
      {...props}
      onSubmit={(event) => {
        event.preventDefault();
        const fields = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]);
        onSend(Object.fromEntries(fields), event.currentTarget);
      }}
    />
  );
}

export function Field({ label, ...props }: { label: ComponentChildren } & ComponentProps<"input">) {
  return (
    <label class="field">
      <span>{label}</span>
      <input {...props} step={props.step ?? (props.type === "number" ? "any" : undefined)} />
    </label>
  );
}

interface ChoiceProps {
  label: string;
  name?: string;
  /** Each option's value and its text. */
  options: (readonly [string, string])[];
  value?: string;
  onPick?: (value: string) => void;
}

export function Choice({ label, name, options, value, onPick }: ChoiceProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <select name={name} value={value} onChange={({ currentTarget }) => onPick?.(currentTarget.value)}>
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** An empty field is unknown, not zero. */
export const optionalNumber = (text: string | undefined) =>
  text && Number.isFinite(Number(text)) ? Number(text) : undefined;

const shown = new WeakMap<HTMLInputElement, string>();

/** A field's `ref`, which puts `value` into it whenever that changes, and otherwise leaves what is being typed. */
export const showing =
  (value = "") =>
  (field: HTMLInputElement | null) => {
    if (!field || shown.get(field) === value) return;
    shown.set(field, value);
    field.value = value;
  };
