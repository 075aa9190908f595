// Checks one run's signature with WebCrypto, for verify.html.
"use strict";
(() => {
  const payloadType = "application/vnd.in-toto+json";

  /** @param {string} text */
  const fromBase64 = (text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0));

  /** @param {BufferSource} data */
  const sha256 = async (data) =>
    Array.from(new Uint8Array(await crypto.subtle.digest("SHA-256", data)), (b) => b.toString(16).padStart(2, "0")).join("");

  /** @param {BufferSource} data */
  const parse = (data) => JSON.parse(new TextDecoder().decode(data));

  /** @param {string} path */
  async function get(path) {
    const response = await fetch(path);
    if (!response.ok) throw new Error(`${path} could not be fetched (status ${response.status}).`);
    return response.arrayBuffer();
  }

  /** WebCrypto takes r and s side by side, where the bundle has them in ASN.1. @param {Uint8Array} der */
  function rawSignature(der) {
    const raw = new Uint8Array(64);
    for (let i = 0, at = 2; i < 2; i++) {
      const integer = der.slice(at + 2, at + 2 + der[at + 1]).slice(-32);
      raw.set(integer, 32 * (i + 1) - integer.length);
      at += 2 + der[at + 1];
    }
    return raw;
  }

  /** @param {string} pem */
  async function readKey(pem) {
    try {
      const spki = fromBase64(pem.replace(/-----[A-Z ]+-----|\s/g, ""));
      return { id: await sha256(spki), key: await crypto.subtle.importKey("spki", spki, { name: "ECDSA", namedCurve: "P-256" }, false, ["verify"]) };
    } catch (cause) {
      throw new Error("That is not an ECDSA P-256 public key in PEM.", { cause });
    }
  }

  /** Returns a tone and a sentence. @param {string} id @param {string} given @returns {Promise<[string, string]>} */
  async function check(id, given) {
    if (location.protocol === "file:" || !window.isSecureContext) {
      throw new Error("A browser can do this only on a page that is served over HTTPS or from this machine. Use one of the commands here.");
    }
    const pems = given ? [given] : Array.from(document.querySelectorAll(".key pre"), (pre) => pre.textContent ?? "");
    const keys = await Promise.all(pems.map(readKey));
    const [header, bundle] = await Promise.all(["run.json", "run.sigstore.json"].map((name) => get(`evidence/runs/${id}/${name}`)));
    const envelope = parse(bundle).dsseEnvelope;
    const payload = fromBase64(envelope.payload);
    const message = await new Blob([`DSSEv1 ${payloadType.length} ${payloadType} ${payload.length} `, payload]).arrayBuffer();
    const signature = rawSignature(fromBase64(envelope.signatures[0].sig));
    const valid = await Promise.all(keys.map(({ key }) => crypto.subtle.verify({ name: "ECDSA", hash: "SHA-256" }, key, signature, message)));
    const signer = keys[valid.indexOf(true)];
    if (!signer) return ["fail", `Not signed by ${given ? "the key that you gave" : "any key that this site names"}.`];
    if (await sha256(header) !== id || parse(payload).subject[0].digest.sha256 !== id) {
      return ["fail", "The signature is for other content than this run.json."];
    }
    const rest = `The run’s verdict is ${parse(header).verdict}. Only run.json was checked, and a page cannot vouch for itself.`;
    return given
      ? ["pass", `Signed by the key that you gave (${signer.id.slice(0, 12)}). ${rest}`]
      : ["warn", `Consistent, signer unconfirmed: signed by ${signer.id.slice(0, 12)}, a key that this site itself names. ${rest}`];
  }

  const checker = /** @type {HTMLElement} */ (document.querySelector(".checker"));
  const select = /** @type {HTMLSelectElement} */ (checker.querySelector("select"));
  const keyText = /** @type {HTMLTextAreaElement} */ (checker.querySelector("textarea"));
  const output = /** @type {HTMLOutputElement} */ (checker.querySelector("output"));

  const wanted = new URLSearchParams(location.search).get("run") ?? "";
  if (/^[0-9a-f]{64}$/.test(wanted)) {
    if (![...select.options].some((option) => option.value === wanted)) select.add(new Option(wanted.slice(0, 12), wanted));
    select.value = wanted;
  }
  const clear = () => Object.assign(output, { className: "", value: "" });
  checker.addEventListener("input", clear);
  checker.querySelector("button")?.addEventListener("click", async () => {
    clear();
    const [tone, text] = await check(select.value, keyText.value.trim()).catch((error) => ["warn", `Not checked. ${error.message}`]);
    Object.assign(output, { className: `alert ${tone}`, value: text });
  });
  checker.hidden = false;
})();
