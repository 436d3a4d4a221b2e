// Talking to the agent.

/** Resolves to a good response; rejects with an error whose message is fit to show. */
async function ask(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("Emberwatch does not answer.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function change(url, body) {
  return ask(url, { method: "POST", body, headers: { "X-Emberwatch": "1" } });
}

/** The server's own HTML, in which users' text is already escaped. */
export const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const documentOf = async (response) => parse(await response.text());

export async function get(url, options) {
  return documentOf(await ask(url, options));
}

export async function post(url, values = {}) {
  return (await change(url, JSON.stringify(values))).json();
}

export async function upload(url, file) {
  return documentOf(await change(`${url}?${new URLSearchParams({ name: file.name })}`, file));
}
