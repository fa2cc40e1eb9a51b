import type { ComponentChildren } from "preact";

/** Below this scale the text is illegible, so the drawing scrolls instead. */
const MIN_SCALE = 0.6;

interface DrawingProps {
  label: string;
  left?: number;
  top?: number;
  width: number;
  height: number;
  children: ComponentChildren;
}

/** An SVG of positioned nodes and edges, scaled down to the panel's width. */
export function Drawing({ label, left = 0, top = 0, width, height, children }: DrawingProps) {
  return (
    <div class="drawing">
      <svg
        aria-label={label}
        width={width}
        height={height}
        viewBox={`${left} ${top} ${width} ${height}`}
        style={{ minWidth: `${MIN_SCALE * width}px` }}
      >
        {children}
      </svg>
    </div>
  );
}
