// Shows the OpenAPI document in Swagger UI, and mends what keeps screen readers from using it.

const NAMES = {
  "#servers": "Server",
  ".examples-select-element": "Example",
  ".parameters-col_description :is(select, textarea)": "Value",
  textarea: "Request body",
};

// A link inside an operation's button cannot be reached. The button sets the address too.
const plainPaths = {
  components: {
    DeepLink: ({ text }) => text,
  },
};

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#api",
  validatorUrl: null, // Otherwise the document's address is sent to an outside validator.
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  syntaxHighlight: { theme: "tomorrow-night" },
  plugins: [plainPaths],
});

new MutationObserver(() => {
  for (const [selector, name] of Object.entries(NAMES)) {
    for (const control of document.querySelectorAll(selector)) control.ariaLabel ??= name;
  }
}).observe(document.body, { childList: true, subtree: true });
