// Reloads a page of `asrun serve` once the site has been built anew.
"use strict";
(() => {
  const shown = document.currentScript?.dataset.build;

  async function poll() {
    const latest = document.hidden ? shown : await fetch("/.asrun/build").then((response) => response.text(), () => shown);
    if (latest === shown) setTimeout(poll, 400);
    else location.reload();
  }
  poll();
})();
