// The timeline: a list that holds elements only for the rows in view, and the
// request and response of the chosen one.

const ROW_HEIGHT = 26;

/**
 * A session's heading, or one of its exchanges.
 * @typedef {object} Row
 * @property {Session} session
 * @property {Exchange} [exchange]
 * @property {[left: number, width: number]} [bar] fractions of the waterfall
 * @property {string} [text] what a search looks in, once one has
 */

/**
 * Returns a session's rows. In its waterfall a pause is no longer than the
 * median exchange, or a host's idle hours would leave every bar a hairline.
 * @param {Session} session
 * @returns {Row[]}
 */
function rowsOf(session) {
  const exchanges = session.exchanges ?? [];
  const durations = exchanges.map((e) => e.ms ?? 0).sort((a, b) => a - b);
  const pause = Math.max(durations[durations.length >> 1] ?? 0, 1);
  let skipped = exchanges[0]?.at ?? 0, end = 0;
  const starts = exchanges.map(({ at, ms = 0 }) => {
    if (!at) return undefined;
    skipped += Math.max(at - skipped - end - pause, 0);
    end = Math.max(end, at - skipped + ms);
    return at - skipped;
  });
  return [{ session }, ...exchanges.map((exchange, i) => {
    /** @type {Row} */
    const row = { session, exchange };
    const start = starts[i];
    if (start !== undefined && end > 0) row.bar = [start / end, (exchange.ms ?? 0) / end];
    return row;
  })];
}

/**
 * Returns a row's text in lower case, with JSON's escapes undone.
 * @param {Row} row
 * @returns {string}
 */
function searchText(row) {
  const { session, exchange } = row;
  const parts = exchange ? [exchange.answer, exchange.request, exchange.response] : [session.title, session.end, session.stderr];
  const text = parts.concat((exchange ?? session).events?.map((e) => e.message)).join('\n');
  return text.replace(/\\(?:u([\da-f]{4})|(["\\/]))/gi, (_, code, plain) => plain ?? String.fromCharCode(parseInt(code, 16))).toLowerCase();
}

/** @type {(row: Row) => boolean} */
const hasFailed = ({ session, exchange }) => Boolean(exchange ? exchange.failed : session.end);

/** @type {(at: number | undefined) => string | undefined} */
const clock = (at) => (at ? new Date(at).toLocaleString() : undefined);

/**
 * @param {Row} row
 * @returns {HTMLElement}
 */
function rowElement({ session, exchange: e, bar }) {
  if (!e) {
    return make('div', 'row heading', make('b', '', session.title), make('span', 'muted', session.about),
      make('span', 'muted', clock(session.exchanges?.[0].at)), session.end && make('span', 'error', '✗ ' + session.end));
  }
  const tone = e.failed ? 'error' : '';
  const element = make('div', 'row',
    make('span', 'number ' + tone, (e.failed ? '✗ ' : '') + e.number),
    make('span', '', make('span', 'method', e.method), ' ', e.subject && make('b', '', e.subject + ' '), make('span', 'muted', e.detail)),
    make('span', tone, e.events && make('span', 'events', count(e.events.length, 'event')), e.answer));
  if (bar) {
    const span = make('div', 'bar ' + tone);
    span.style.left = `min(${bar[0] * 100}%, 100% - 2px)`;
    span.style.width = `${bar[1] * 100}%`;
    element.append(make('span', 'took', e.took), make('div', 'track', span));
  }
  return element;
}

/**
 * @param {Row} row
 * @returns {HTMLElement[]}
 */
function detailElements({ session, exchange: e }) {
  /** @type {(title: string, note?: string, tone?: string) => HTMLElement} */
  const heading = (title, note, tone = 'muted') => make('h2', '', title, make('span', tone, note));
  const events = (e ?? session).events;
  const eventList = events && make('div', '', heading('Events'), some(events, (event) => folded(make('summary', '', event.summary), event.message)));
  const panes = e
    ? [make('section', '', heading('Request', clock(e.at)), highlighted(e.request), eventList),
      make('section', '', e.failed || !e.response ? heading('Response', e.answer, 'error') : heading('Response', e.took),
        e.response && content(e.response), e.response && highlighted(e.response))]
    : [make('section', '', heading(session.title, session.about), make('p', '', count(session.exchanges?.length ?? 0, 'exchange')),
      make('p', 'error', session.end), eventList),
      make('section', '', heading('Server’s stderr', session.stderr ? undefined : 'none recorded'), make('pre', '', session.stderr))];
  for (const pane of panes) pane.tabIndex = 0;
  return panes;
}

class Timeline {
  /** @param {Session[]} sessions */
  constructor(sessions) {
    this.all = sessions.flatMap(rowsOf);
    this.shown = this.all;
    this.chosen = -1;
    this.list = byId('list', HTMLElement);
    this.rows = byId('rows', HTMLElement);
    this.rows.classList.toggle('timed', this.all.some((row) => row.bar));
    this.list.addEventListener('scroll', () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.list);
    this.rows.addEventListener('click', (event) => this.choose(Math.floor((event.clientY - this.rows.getBoundingClientRect().top) / ROW_HEIGHT)));
  }

  /**
   * Shows the rows that have every word of the query, under their headings.
   * @param {string} query
   * @param {number} session a session's number, or 0 for all
   * @param {boolean} errors
   */
  filter(query, session, errors) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const before = this.shown[this.chosen];
    /** @type {Row[]} */
    const shown = [];
    /** @type {Row | undefined} */
    let heading;
    for (const row of this.all) {
      if (!row.exchange) heading = row;
      if (session && row.session.number !== session || errors && !hasFailed(row)) continue;
      if (!words.every((word) => (row.text ??= searchText(row)).includes(word))) continue;
      if (heading && heading !== row) shown.push(heading);
      shown.push(row);
      heading = undefined;
    }
    this.shown = shown;
    this.rows.style.height = `${shown.length * ROW_HEIGHT}px`;
    const [found, total] = [shown, this.all].map((rows) => rows.filter((row) => row.exchange).length);
    byId('count', HTMLElement).textContent = (found === total ? '' : `${found} of `) + count(total, 'exchange');
    const kept = before?.exchange ? shown.indexOf(before) : -1;
    this.choose(kept >= 0 ? kept : shown.findIndex((row) => row.exchange));
  }

  /** @param {number} position in the shown rows; one outside them means the nearest */
  choose(position) {
    this.chosen = Math.min(Math.max(position, 0), this.shown.length - 1);
    const row = this.shown[this.chosen];
    byId('detail', HTMLElement).replaceChildren(...(row ? detailElements(row) : [make('section', '', make('p', 'muted', 'Nothing matches.'))]));
    const top = (this.chosen - 1) * ROW_HEIGHT;
    this.list.scrollTop = Math.max(Math.min(this.list.scrollTop, top), top + 2 * ROW_HEIGHT - this.list.clientHeight);
    this.draw();
  }

  chooseNextError() {
    const later = this.shown.findIndex((row, i) => i > this.chosen && hasFailed(row));
    const next = later >= 0 ? later : this.shown.findIndex(hasFailed);
    if (next >= 0) this.choose(next);
  }

  /** @returns {number} how many rows are in view */
  pageSize() {
    return Math.ceil(this.list.clientHeight / ROW_HEIGHT);
  }

  draw() {
    const first = Math.max(Math.floor(this.list.scrollTop / ROW_HEIGHT) - 10, 0);
    this.rows.replaceChildren(...this.shown.slice(first, first + this.pageSize() + 20).map((row, i) => {
      const position = first + i, element = rowElement(row);
      element.style.top = `${position * ROW_HEIGHT}px`;
      return Object.assign(element, {
        id: `row-${position}`, role: 'option', ariaSelected: String(position === this.chosen),
        ariaPosInSet: String(position + 1), ariaSetSize: String(this.shown.length),
      });
    }));
    this.list.setAttribute('aria-activedescendant', `row-${this.chosen}`);
  }
}

