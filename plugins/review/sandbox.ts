// The page in which the app shows an HTML file. It has no origin, and its policy lets nothing in or out.
// The file goes in a frame within it, because only a parent's policy can stop a page from navigating itself.
const POLICY = [
  'sandbox allow-scripts',
  "default-src 'none'",
  "script-src 'unsafe-inline' 'unsafe-eval' data:",
  "style-src 'unsafe-inline' data:",
  'img-src data: blob:',
  'font-src data:',
  'media-src data: blob:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'self'",
]

export const SANDBOX_HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': POLICY.join('; '),
}

// No policy covers a link's `preconnect` or a script's WebRTC. So such links are dropped, and scripts are the user's choice.
export const SANDBOX_PAGE = `<!doctype html>
<title>Sandbox</title>
<style>html, body, iframe { display: block; width: 100%; height: 100%; margin: 0; border: 0 }</style>
<body>
<script>
onmessage = ({ source, data: { html, scripts } }) => {
  if (source !== parent) return
  const page = new DOMParser().parseFromString(html, 'text/html')
  for (const link of page.querySelectorAll('a[href^="#"]')) link.href = 'about:srcdoc' + link.getAttribute('href')
  for (const link of page.querySelectorAll('a:not([href^="about:srcdoc#"]), area')) {
    link.removeAttribute('href')
    link.removeAttribute('xlink:href')
  }
  for (const link of page.querySelectorAll('link[rel=stylesheet][href^="data:"]')) {
    link.replaceWith(Object.assign(page.createElement('style'), { textContent: '@import "' + link.href + '";' }))
  }
  for (const refresh of page.querySelectorAll('meta[http-equiv]')) refresh.remove()
  const frame = document.createElement('iframe')
  frame.title = 'Page'
  frame.sandbox = scripts ? 'allow-scripts' : ''
  frame.srcdoc = '<!doctype html>' + page.documentElement.outerHTML.replace(/<(?=(link|i?frame)[\\s/>])/gi, '<no-')
  document.body.replaceChildren(frame)
}
</script>`
