/** A site restyles messages through the `--pushmesh-*` properties, or `pushmesh-message::part(…)`. */
export const styles = `
:host { all: initial; font-family: inherit; --paper: #fff; --ink: #17202a; }
@media (prefers-color-scheme: dark) { :host { --paper: #20262e; --ink: #f1f3f5; } }
* { box-sizing: border-box; }
dialog {
  position: fixed; z-index: 2147483647; width: calc(100% - 32px); max-height: calc(100% - 32px); padding: 20px;
  overflow: auto; overflow-wrap: anywhere; font-size: 16px; line-height: 1.45;
  color: var(--pushmesh-text, var(--ink)); background: var(--pushmesh-background, var(--paper));
  border: 1px solid #8884; border-radius: 14px; box-shadow: 0 12px 40px #0004;
}
dialog::backdrop { background: #0008; }
.modal { max-width: 420px; padding: 24px; }
.modal img { display: block; width: calc(100% + 48px); max-height: 240px; margin: -24px -24px 20px; object-fit: cover; }
.banner { inset: auto 0 16px; max-width: 560px; max-height: 50%; }
.banner[open] { display: flex; gap: 16px; align-items: flex-start; }
.banner img { flex: none; width: 56px; height: 56px; border-radius: 10px; object-fit: cover; }
.content { flex: 1; min-width: 0; }
.content > :first-child { padding-inline-end: 32px; }
.modal img + .content > :first-child { padding: 0; }
h2 { margin: 0 0 4px; font-size: 1.125em; line-height: 1.3; }
p { margin: 0; white-space: pre-line; }
.buttons { display: flex; flex-wrap: wrap; gap: 8px; margin-top: 16px; }
.buttons:empty { display: none; }
.modal .buttons button { flex: 1 1 auto; }
button {
  min-height: 44px; padding: 8px 18px; font: inherit; font-weight: 600; color: inherit; cursor: pointer;
  background: none; border: 1px solid #8888; border-radius: 10px;
}
button:focus-visible { outline: 2px solid var(--pushmesh-text, var(--ink)); outline-offset: 2px; }
.buttons :first-child {
  color: var(--pushmesh-accent-text, #fff); background: var(--pushmesh-accent, #2457d6); border-color: transparent;
}
.close {
  position: absolute; top: 12px; inset-inline-end: 12px; width: 36px; min-height: 36px; padding: 0;
  font: 24px/1 Arial, sans-serif; background: var(--pushmesh-background, var(--paper)); border: 0; border-radius: 50%;
}
`;
