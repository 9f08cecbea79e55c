// The URL holds the whole view, so that a link shows a colleague the same thing.

export function viewValue(name) {
  return new URLSearchParams(location.search).get(name);
}

export function viewValues(name) {
  return new URLSearchParams(location.search).getAll(name);
}

function changed(address, values) {
  const url = new URL(address, location.href);
  for (const [name, value] of Object.entries(values)) {
    if (value == null || Array.isArray(value)) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
    if (Array.isArray(value)) for (const one of value) url.searchParams.append(name, one);
  }
  return `?${url.searchParams.toString().replaceAll("%2C", ",")}${url.hash}`;
}

/** For changes that the page draws itself. Links to other views of this page take them along. */
export function rememberView(values) {
  history.replaceState(null, "", changed(location.href, values).replace(/^\?(?=#|$)/, location.pathname));
  for (const link of document.querySelectorAll('a[href^="?"]'))
    link.setAttribute("href", changed(link.href, values));
  document.dispatchEvent(new Event("viewchange"));
}

/** For changes that the server draws. */
export function openView(values, anchor) {
  location.assign(changed(anchor, values));
}
