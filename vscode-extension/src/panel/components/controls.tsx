import { useLayoutEffect, useRef } from "preact/hooks";

interface OptionGroupProps<T> {
  role?: "radio" | "tab";
  label: string;
  options: { value: T; label: string; tooltip?: string }[];
  value: T;
  onChange: (value: T) => void;
}

/** One of a few options. The group is one tab stop, and the arrow keys move within it. */
export function OptionGroup<T>({ role = "radio", label, options, value, onChange }: OptionGroupProps<T>) {
  function handleKeyDown(event: KeyboardEvent, index: number) {
    const targetIndex = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    if (targetIndex === undefined) return;
    event.preventDefault();
    const buttons = (event.currentTarget as HTMLElement).parentElement?.querySelectorAll("button");
    const next = buttons?.[(targetIndex + options.length) % options.length];
    next?.focus();
    next?.click();
  }
  return (
    <div role={role === "tab" ? "tablist" : "radiogroup"} aria-label={label}>
      {options.map((option, index) => (
        <button
          key={option.label}
          role={role}
          {...{ [role === "tab" ? "aria-selected" : "aria-checked"]: option.value === value }}
          tabIndex={option.value === value ? 0 : -1}
          title={option.tooltip}
          onClick={() => onChange(option.value)}
          onKeyDown={(event) => handleKeyDown(event, index)}
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}

interface TextFieldProps {
  label: string;
  /** If omitted, the field is cleared after each submission. */
  value?: string;
  placeholder?: string;
  onEnter: (text: string) => void;
}

/** A single-line field for Luck source, submitted with Enter. */
export function TextField({ label, value = "", placeholder, onEnter }: TextFieldProps) {
  // Uncontrolled, because a result that arrives while the user types must not reset the text.
  const inputRef = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (inputRef.current) inputRef.current.value = value;
  }, [value]);
  return (
    <input
      ref={inputRef}
      class="code text-field"
      aria-label={label}
      placeholder={placeholder}
      spellcheck={false}
      onKeyDown={({ key, isComposing, currentTarget }) => {
        const text = currentTarget.value.trim();
        if (key === "Escape") currentTarget.value = value;
        if (key !== "Enter" || isComposing || !text) return;
        if (!value) currentTarget.value = "";
        onEnter(text);
      }}
    />
  );
}

interface NumberFieldProps {
  label: string;
  value: number;
  step: number | "any";
  onChange: (value: number) => void;
}

/** Calls `onChange` only for a valid, non-negative number. */
export function NumberField({ label, value, step, onChange }: NumberFieldProps) {
  return (
    <label class="muted">
      {label}{" "}
      <input
        type="number"
        required
        min={0}
        step={step}
        value={value}
        onChange={({ currentTarget }) =>
          currentTarget.reportValidity() && onChange(currentTarget.valueAsNumber)
        }
      />
    </label>
  );
}
