// Small pieces that lay out any screen.
import type { ComponentChildren } from "preact";
import { link, route } from "../app/route";
import { percent } from "../app/wording";

interface Titled {
  title: string;
  lead?: ComponentChildren;
  children?: ComponentChildren;
}

/** The children are the screen's main actions. */
export function Heading({ title, lead, children }: Titled) {
  return (
    <div class="heading spread">
      <div>
        <h1>{title}</h1>
        {lead && <p class="muted">{lead}</p>}
      </div>
      {children && <div class="row">{children}</div>}
    </div>
  );
}

export function Section(props: Titled & { panel?: boolean; actions?: ComponentChildren }) {
  return (
    <section class={props.panel ? "panel stack" : "stack"}>
      <div class="spread">
        <div>
          <h2>{props.title}</h2>
          {props.lead && <p class="muted">{props.lead}</p>}
        </div>
        {props.actions && <div class="row">{props.actions}</div>}
      </div>
      {props.children}
    </section>
  );
}

/** Links between the screens of one section, by screen name. */
export function Tabs({ screens }: { screens: Record<string, string> }) {
  return (
    <nav class="tabs" aria-label="Parts of this screen">
      {Object.entries(screens).map(([screen, title]) => (
        <a key={screen} href={link(screen)} aria-current={screen === route.value.screen ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}

type Term = readonly [name: string, value: ComponentChildren, note?: string];

export function Terms({ terms, look }: { terms: Term[]; look: "tiles" | "facts" }) {
  return (
    <dl class={look}>
      {terms.map(([name, value, note]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            {value}
            {note && <small>{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Score({ name, share, text = percent(share) }: { name: string; share: number; text?: string }) {
  return (
    <div class="score">
      <span>{name}</span>
      <span class="track" aria-hidden="true">
        <span style={{ width: `${100 * share}%` }} />
      </span>
      <span>{text}</span>
    </div>
  );
}

/** A table may be wider than a phone. It then scrolls on its own, by keyboard too. */
export function Table(props: { name: string; head?: string[]; class?: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus
    <section class="scroll" aria-label={props.name} tabIndex={0}>
      <table class={props.class}>
        {props.head ? (
          <>
            <thead>
              <tr>
                {props.head.map((text) => (
                  <th key={text} scope="col">
                    {text || <span class="unseen">Actions</span>}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>{props.children}</tbody>
          </>
        ) : (
          props.children
        )}
      </table>
    </section>
  );
}
