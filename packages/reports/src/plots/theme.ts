/** The width of a plot's view box, in pixels. Scaling it to the container keeps text legible on phones and laptops. */
export const PLOT_WIDTH = 400;
/** The approximate width of a character in a plot, in pixels. */
export const CHARACTER_WIDTH = 7;
export const TEXT_COLOR = '#1b2733';
export const GRID_COLOR = '#d5dbe1';
export const ACCENT_COLOR = '#0b5fa5';
export const FILL_COLOR = '#9cc3e6';
export const ABILITY_AXIS = { label: 'Ability (θ)', labelAnchor: 'center', labelArrow: 'none', ticks: 7 } as const;

export interface StrokeStyle {
  stroke: string;
  strokeWidth: number;
  strokeDasharray?: string;
}

const SERIES_COLORS = [ACCENT_COLOR, '#b84a00', '#00785a', '#9c3f7d', '#6b5b00', '#4a4a4a'];
const DASH_PATTERNS = [undefined, '7 3', '2 3', '9 3 2 3', '4 5', '12 4', '1 5'];

/** The stroke of the series at `index`. Series differ in dash pattern as well as colour. */
export function getSeriesStyle(index: number, isEmphasized: boolean = false): StrokeStyle {
  return {
    stroke: SERIES_COLORS[index % SERIES_COLORS.length],
    strokeWidth: isEmphasized ? 2.6 : 1.4,
    strokeDasharray: DASH_PATTERNS[index % DASH_PATTERNS.length],
  };
}
