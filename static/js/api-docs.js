/* Starts Swagger UI, from a file because the Content-Security-Policy allows no inline script. */

const root = document.getElementById("api-docs");
const scheme = matchMedia("(prefers-color-scheme: dark)");
const follow = () => document.documentElement.classList.toggle("dark-mode", scheme.matches);
scheme.addEventListener("change", follow);
follow();

SwaggerUIBundle({
  domNode: root,
  url: root.dataset.schema,
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
});
