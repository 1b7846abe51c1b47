// Every address is relative, for a sub-path, and nothing is inline, for the content security policy.

export const PAGE = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>Holdfast API</title>
    <link rel="icon" href="icon.svg" />
    <link rel="stylesheet" href="docs/swagger-ui.css" />
  </head>
  <body>
    <main id="docs"></main>
    <script src="docs/swagger-ui-bundle.js"></script>
    <script src="docs/start.js"></script>
  </body>
</html>
`

/** Without `validatorUrl: null`, Swagger UI may send the document's address to a public validator. */
export const START = `SwaggerUIBundle({
  dom_id: '#docs',
  url: new URL('openapi.yaml', location.href).href,
  validatorUrl: null,
})
`
