import { csrfHeader } from "./api.js";

const domNode = document.getElementById("reference");

SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  deepLinking: true,
  validatorUrl: null,
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, ...csrfHeader() } }),
});
