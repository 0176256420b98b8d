// Swagger UI, mended for operations that take and give several content types.

const EXTENSIONS = {
  "application/x-npz": "npz",
  "application/vnd.apache.arrow.stream": "arrow",
};

// Left alone, Swagger UI keeps a chosen file as the body after the content type changes.
const forgetFileWithItsType = () => ({
  statePlugins: {
    oas3: {
      wrapActions: {
        setRequestContentType: (change, system) => (choice) => {
          const { pathMethod } = choice;
          if (system.oas3Selectors.requestBodyValue(...pathMethod) instanceof File) {
            system.oas3Actions.setRequestBodyValue({ value: undefined, pathMethod });
          }
          return change(choice);
        },
      },
    },
  },
});

// With a JSON body the query's fields are hidden, so what was typed in them must not be sent.
function dropHiddenQuery(request) {
  if (request.headers["Content-Type"] === "application/json") {
    request.url = request.url.split("?")[0];
  }
  return request;
}

// Swagger UI decodes an answer as text, which corrupts it, unless it is an attachment.
function offerAsFile(response) {
  const extension = EXTENSIONS[response.headers["content-type"]];
  if (extension) {
    response.headers["content-disposition"] = `attachment; filename=answer.${extension}`;
  }
  return response;
}

SwaggerUIBundle({
  url: "openapi.json",
  domNode: document.querySelector("main"),
  deepLinking: true,
  tryItOutEnabled: true,
  validatorUrl: null,
  plugins: [forgetFileWithItsType],
  requestInterceptor: dropHiddenQuery,
  responseInterceptor: offerAsFile,
});
