import { ACCENT_COLOR, GRID_COLOR, TEXT_COLOR } from './plots/theme';

/** The styles of all report components, scoped to elements of class `iw`. */
export const REPORT_STYLESHEET = `
.iw { --iw-ink: ${TEXT_COLOR}; --iw-muted: #52606d; --iw-line: ${GRID_COLOR}; --iw-accent: ${ACCENT_COLOR}; --iw-wash: #f4f7fa;
  color: var(--iw-ink); font: 15px/1.5 system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif; overflow-wrap: break-word; min-width: 0; }
.iw * { box-sizing: border-box; }
.iw h1 { font-size: 1.8em; line-height: 1.2; margin: 0 0 .4em; }
.iw h2 { font-size: 1.3em; line-height: 1.3; margin: 1.8em 0 .7em; padding-bottom: .3em; border-bottom: 2px solid var(--iw-line); }
.iw h3 { font-size: 1.08em; margin: 1.4em 0 .4em; }
.iw p { margin: .6em 0; max-width: 48em; }
.iw ul { margin: .5em 0; padding-left: 1.3em; }
.iw a { color: var(--iw-accent); }
.iw :focus-visible { outline: 2px solid var(--iw-accent); outline-offset: 2px; }
.iw nav ul { display: flex; flex-wrap: wrap; gap: .3em 1.2em; list-style: none; padding: 0; }
.iw summary { cursor: pointer; padding: .3em 0; }
.iw .iw-note { color: var(--iw-muted); font-size: .87em; max-width: 60em; }

.iw .iw-columns { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 23em), 1fr)); gap: 0 2.5em; align-items: start; }
.iw .iw-columns > * { min-width: 0; }
.iw .iw-columns > .iw-wide { grid-column: 1 / -1; }
.iw .iw-tiles { display: flex; flex-wrap: wrap; gap: .5em; margin: 1em 0; }
.iw .iw-tiles div { background: var(--iw-wash); border-radius: 6px; padding: .45em .8em; }
.iw .iw-tiles dt { color: var(--iw-muted); font-size: .82em; }
.iw .iw-tiles dd { margin: 0; font-size: 1.2em; font-weight: 600; }
.iw .iw-method { display: grid; grid-template-columns: 8em minmax(0, 48em); gap: .6em 1em; }
.iw .iw-method dt { font-weight: 600; }
.iw .iw-method dd { margin: 0; }

.iw .iw-scroll { overflow-x: auto; margin: 1em 0 .5em;
  /* A shadow at the right edge, which a white cover hides once there is no more to scroll to. */
  background: linear-gradient(to left, white 50%, transparent) right / 32px 100% no-repeat local,
    linear-gradient(to left, #0003, transparent) right / 14px 100% no-repeat scroll; }
.iw .iw-long .iw-scroll { max-height: 36em; border-bottom: 1px solid var(--iw-line); }
.iw .iw-long thead th { position: sticky; top: 0; background: white; }
.iw table { border-collapse: collapse; width: auto; min-width: min(100%, 30em); font-size: .92em; font-variant-numeric: tabular-nums; }
.iw caption, .iw figcaption { text-align: left; font-size: 15px; font-weight: 600; padding-bottom: .3em; }
.iw th, .iw td { padding: .3em .6em; border-bottom: 1px solid var(--iw-line); text-align: right; vertical-align: baseline; }
.iw td { white-space: nowrap; }
.iw th { font-weight: 400; }
.iw thead th { color: var(--iw-muted); font-size: .92em; font-weight: 600; vertical-align: bottom; max-width: 9.5em; }
.iw th:first-child { text-align: left; padding-left: 0; }
.iw .iw-text { text-align: left; }
.iw .iw-text:last-child:not(:has(.iw-badge)) { white-space: normal; }
.iw .iw-groups tbody th, .iw .iw-heat-map tbody th { min-width: 7.5em; }
.iw .iw-heat-map td, .iw .iw-heat-map thead th + th { padding: 2px; text-align: center; }
.iw .iw-heat-map td span { display: block; min-width: 4.5em; padding: .25em .5em; border-radius: 3px; }

.iw .iw-findings { list-style: none; padding: 0; max-width: 56em; }
.iw .iw-findings > li { margin: .5em 0; }
.iw .iw-findings summary { padding: 0; }
.iw .iw-badge { border-radius: 4px; padding: .1em .45em; font-size: .85em; font-weight: 600; white-space: nowrap; }
.iw .iw-flags { white-space: normal; }
.iw .iw-badge-problem { background: #fde4e1; color: #98170b; }
.iw .iw-badge-warning { background: #fdf0d0; color: #6e4700; }
.iw .iw-badge-note { background: #e9edf1; color: #3e4c59; }
.iw .iw-item-details { border-bottom: 1px solid var(--iw-line); }
.iw .iw-item-details[open] { padding-bottom: 1em; }
.iw .iw-item-details[open] > summary { font-weight: 600; }
.iw .iw-item-details > div { scroll-margin-top: 4em; }

.iw .iw-figure { margin: 1em 0 .5em; max-width: 490px; }
.iw .iw-plot { display: block; width: 100%; height: auto; font-size: 11px; overflow: visible; }
.iw .iw-plot text { white-space: pre; }
.iw .iw-wide { max-width: 100%; }
.iw .iw-wide .iw-plot { width: revert-layer; }
.iw .iw-legend { display: flex; flex-wrap: wrap; gap: .1em 1em; list-style: none; padding: 0; font-size: .87em; }
.iw .iw-legend svg { margin-right: .35em; }

.iw .iw-examinee { max-width: 44em; margin-bottom: 4em; }
.iw .iw-examinee h2 { margin: 0; font-size: 1.7em; }
.iw .iw-examinee caption { position: absolute; clip-path: inset(50%); width: 1px; height: 1px; padding: 0; overflow: hidden; }
.iw .iw-examinee .iw-scroll { margin-top: 0; position: relative; }
.iw .iw-examinee table { width: 100%; font-size: 1em; }
.iw .iw-examinee td { white-space: normal; }
.iw .iw-score { font-size: 2.8em; font-weight: 700; line-height: 1.1; margin: 0 0 .15em; color: var(--iw-accent); }
.iw .iw-band { display: block; font-size: 12px; }
.iw .iw-level { display: inline-block; }
.iw .iw-pips { color: var(--iw-accent); display: inline-block; min-width: 3.2em; margin-right: .5em; letter-spacing: .12em; }

@media (max-width: 34em) {
  .iw .iw-plot { font-size: 12px; }
  .iw .iw-method { display: block; }
  .iw .iw-method dd { margin-bottom: .6em; }
  .iw th, .iw td { padding-inline: .4em; }
  .iw .iw-heat-map table { font-size: .8em; }
  .iw .iw-examinee .iw-pips { display: block; }
}
@media print {
  .iw { font-size: 10.5pt; print-color-adjust: exact; }
  .iw nav, .iw details:not([open]).iw-item-details { display: none; }
  .iw a { color: inherit; text-decoration: none; }
  .iw h2, .iw h3, .iw summary, .iw caption { break-after: avoid; }
  .iw figure, .iw tr, .iw .iw-examinee { break-inside: avoid; }
  .iw .iw-scroll, .iw .iw-long .iw-scroll { overflow: visible; max-height: none; background: none; }
  .iw .iw-wide .iw-plot { max-width: 100%; }
  .iw details::details-content { content-visibility: visible; }
  .iw .iw-groups summary { display: none; }
  .iw summary { list-style: none; }
  .iw thead { break-after: avoid; }
  .iw tbody tr:is(:first-child, :nth-child(2), :last-child) { break-before: avoid; }
  .iw .iw-scroll th, .iw .iw-scroll td { padding-inline: .35em; white-space: normal; }
  .iw .iw-heat-map td span { min-width: 0; padding-inline: 0; }
  .iw .iw-heat-map thead th + th { overflow-wrap: anywhere; }
  .iw .iw-examinee { margin: 0; max-width: none; }
  .iw .iw-examinee + .iw-examinee { break-before: page; }
}
`;
