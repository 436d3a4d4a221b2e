// Browsers print a page's address in the margin, and ours holds the token.

const address = location.href;
addEventListener("beforeprint", () => history.replaceState(null, "", "/report"));
addEventListener("afterprint", () => history.replaceState(null, "", address));
document.querySelector("#print").addEventListener("click", () => print());
