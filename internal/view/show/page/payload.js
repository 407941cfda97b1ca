// Turns recorded messages into elements. Recorded text only ever becomes a text
// node, or the data: address of an image or a sound.

/** The characters of a message that are laid out before the reader asks for more. */
const PAYLOAD_LIMIT = 100000;
/** The characters of base64 that are shown. */
const BLOB_LIMIT = 48;
/** The content blocks or events that are shown at first. */
const ITEM_LIMIT = 200;

/**
 * Spells out control, invisible and bidirectional characters.
 * @param {string} text
 * @returns {string}
 */
function visible(text) {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character.split('').map((unit) => '\\u' + unit.charCodeAt(0).toString(16).padStart(4, '0')).join(''));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string | false | undefined)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) {
    if (child) element.append(typeof child === 'string' ? visible(child) : child);
  }
  return element;
}

/**
 * Returns a button that gives way to what it stands for.
 * @param {string} label
 * @param {() => Node} rest
 * @returns {HTMLButtonElement}
 */
function more(label, rest) {
  const button = make('button', 'more', label);
  button.addEventListener('click', () => button.replaceWith(rest()));
  return button;
}

/**
 * Renders the first items of a list, and a button for the next ones.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Node | undefined} render
 * @returns {HTMLElement}
 */
function some(items, render) {
  const rest = items.slice(ITEM_LIMIT);
  return make('div', '', ...items.slice(0, ITEM_LIMIT).map(render), rest.length > 0 && more(`${rest.length} more`, () => some(rest, render)));
}

/**
 * Indents and colours compact JSON. It never parses a number, so each stays as
 * it was spelled.
 * @param {string} json
 * @returns {HTMLElement}
 */
function highlighted(json) {
  const out = make('pre', '');
  const start = /\{\}|\[\]|[{}[\],:"]|[^{}[\],:"]+/y;
  let depth = 0, key = '', budget = PAYLOAD_LIMIT, match;
  const newline = () => '\n' + '  '.repeat(depth);
  while ((match = start.exec(json))) {
    let token = match[0];
    if (token === '"') {
      start.lastIndex = stringEnd(json, match.index);
      token = json.slice(match.index, start.lastIndex);
      if (json[start.lastIndex] === ':') {
        key = token;
      } else if ((key === '"data"' || key === '"blob"') && token.length > 4 * BLOB_LIMIT && !/[^\w+/=-]/.test(token.slice(1, -1))) {
        token = `${token.slice(0, BLOB_LIMIT)}… ${token.length - 2} characters"`;
      }
      out.append(make('span', json[start.lastIndex] === ':' ? 'key' : 'string', token.slice(0, budget)));
    } else if (token === '{' || token === '[') {
      depth++;
      out.append(token + newline());
    } else if (token === '}' || token === ']') {
      depth--;
      out.append(newline() + token);
    } else {
      out.append(token === ',' ? token + newline() : token === ':' ? ': ' : make('span', 'literal', token));
    }
    if ((budget -= token.length + depth) < 0) {
      out.append('…\n', more(`Show all ${json.length} characters`, () => make('pre', 'block', json)));
      break;
    }
  }
  return out;
}

/**
 * Returns the position behind the string that opens at start.
 * @param {string} json
 * @param {number} start
 * @returns {number}
 */
function stringEnd(json, start) {
  let i = start + 1;
  while (i < json.length && json[i] !== '"') i += json[i] === '\\' ? 2 : 1;
  return i + 1;
}

/** @typedef {{text?: unknown, data?: unknown, blob?: unknown, mimeType?: unknown, resource?: Block, content?: unknown}} Block */

/**
 * Shows the text, images and sounds of a response as the model or user got them.
 * @param {string} response
 * @returns {HTMLElement}
 */
function content(response) {
  const result = JSON.parse(response).result ?? {};
  /** @type {(Block | null | undefined)[]} */
  const messages = [result.messages].flat();
  /** @type {(Block | null | undefined)[]} */
  const blocks = [result.content, result.contents, messages.map((message) => message?.content)].flat(2);
  return some(blocks, (block) => blockElement(block?.resource ?? block ?? {}));
}

/**
 * @param {Block} block
 * @returns {HTMLElement | undefined}
 */
function blockElement({ text, data, blob, mimeType }) {
  if (typeof text === 'string') {
    const rest = text.length > PAYLOAD_LIMIT && more('Show the rest', () => make('span', '', text.slice(PAYLOAD_LIMIT)));
    return make('pre', 'block', text.slice(0, PAYLOAD_LIMIT), rest);
  }
  const encoded = data ?? blob;
  const type = /^(image|audio)\/[\w.+-]+/.exec(typeof mimeType === 'string' ? mimeType : '');
  if (typeof encoded !== 'string' || !type) return undefined;
  // An SVG in an img element runs no script and loads nothing.
  const media = type[1] === 'image'
    ? Object.assign(make('img', 'block'), { alt: type[0] })
    : Object.assign(make('audio', 'block'), { controls: true });
  media.src = `data:${type[0]};base64,${encoded}`;
  return media;
}

/**
 * Returns a line that opens to show a message, which is laid out only then.
 * @param {HTMLElement} summary
 * @param {string} json
 * @returns {HTMLElement}
 */
function folded(summary, json) {
  const details = make('details', '', summary);
  details.addEventListener('toggle', () => details.append(highlighted(json)), { once: true });
  return details;
}

