import type { ComponentChildren, ComponentProps } from "preact";
import { readNumber, writeNumber } from "./numbers";

export type Values = Record<string, string>;

interface FormProps extends ComponentProps<"form"> {
  /** Gets the fields by name: trimmed, and numbers in the form that `Number` reads. */
  onSend: (values: Values, form: HTMLFormElement) => void;
}

export function Form({ onSend, ...props }: FormProps) {
  return (
    <form
      {...props}
      onSubmit={(event) => {
        event.preventDefault();
        const fields = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]);
        for (const field of event.currentTarget.querySelectorAll<HTMLInputElement>("[data-number]"))
          fields.push([field.name, String(numberIn(field) ?? "")]);
        onSend(Object.fromEntries(fields), event.currentTarget);
      }}
    />
  );
}

export function Field({ label, ...props }: { label: ComponentChildren } & ComponentProps<"input">) {
  return (
    <label class="field">
      <span>{label}</span>
      <input {...props} />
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

interface NumberProps extends Pick<ComponentProps<"input">, "name" | "placeholder" | "onChange"> {
  label: string;
  value?: number | null;
  money?: boolean;
  signed?: boolean;
  most?: number;
}

const numberIn = (field: HTMLInputElement) => readNumber(field.value, field.dataset.number === "money");

/** A browser's own number field reads 12.000 as twelve in every country, so this one takes text. */
export function NumberField({ value, money, signed, most = Infinity, ...props }: NumberProps) {
  function fault(field: HTMLInputElement): string {
    const number = numberIn(field);
    if (number === undefined) return field.value.trim() && "Give a number in digits, such as 12000.";
    if (number < 0 && !signed) return "This cannot be negative.";
    return number > most ? `This cannot be over ${most}.` : "";
  }
  return (
    <Field
      {...props}
      ref={showing(writeNumber(value))}
      data-number={money ? "money" : "plain"}
      // A phone's keys for numbers have no minus.
      inputMode={signed ? "text" : "decimal"}
      autocomplete="off"
      onInput={({ currentTarget }) => currentTarget.setCustomValidity(fault(currentTarget))}
    />
  );
}

const shown = new WeakMap<HTMLInputElement, string>();

/** A field's `ref`, which puts `value` into it whenever that changes, and otherwise leaves what is being typed. */
export const showing =
  (value = "") =>
  (field: HTMLInputElement | null) => {
    if (!field || shown.get(field) === value) return;
    shown.set(field, value);
    field.value = value;
    field.setCustomValidity("");
  };
