// xterm.js styles itself with <style> elements and style attributes, and the content security policy allows neither.
// Both are turned into calls of the CSS object model, which takes no markup and is allowed. Its `documentOverride`
// option would be the place for this, but its scrollbar and its cells pass that over.

/** A cell with a colour of its own is a span with a style attribute. */
HTMLSpanElement.prototype.setAttribute = function (this: HTMLSpanElement, name: string, value: string) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};

/** xterm.js makes all its <style> elements as it opens. Returns the function that removes their rules. */
export function withStrictStyles(open: () => void) {
  const sheets: CSSStyleSheet[] = [];
  const create = document.createElement.bind(document);

  function styleElement() {
    const sheet = new CSSStyleSheet();
    sheets.push(sheet);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    return Object.defineProperty(create("template"), "textContent", {
      set: (rules: string) => sheet.replaceSync(rules),
    });
  }

  const value = (tag: string) => (tag === "style" ? styleElement() : create(tag));
  Object.defineProperty(document, "createElement", { value, configurable: true });
  try {
    open();
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
  return () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => !sheets.includes(sheet));
  };
}
