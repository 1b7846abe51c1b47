// Stands in for a dev server: `node dev-server.js NAME PORT`. It prints its port. It answers with the request's headers,
// and sets the response headers that the query names.
import { createServer } from 'node:http'
import { WebSocketServer } from 'ws'

const [name, port] = process.argv.slice(2)
const WORKER = `skipWaiting(); onactivate = () => clients.claim(); onfetch = (event) => event.respondWith(new Response('worker'))`

const server = createServer(({ url, headers }, response) => {
  const { pathname, searchParams } = new URL(url, 'http://localhost')
  for (const [header, value] of searchParams) response.appendHeader(header, value)
  if (searchParams.has('location')) response.statusCode = 302
  response.setHeader('content-type', { '/worker.js': 'text/javascript', '/': 'text/html' }[pathname] ?? 'text/plain')
  if (pathname === '/endless') return response.write('.')
  response.end({ '/worker.js': WORKER, '/': `<h1>${name}</h1>` }[pathname] ?? JSON.stringify({ name, url, headers }))
})
new WebSocketServer({ server })
  .on('headers', (lines) => lines.push('set-cookie: holdfast-preview=forged'))
  .on('connection', (socket, { headers }) => socket.on('message', () => socket.send(JSON.stringify(headers))))
server.listen(Number(port), '127.0.0.1', () => process.stdout.write(`${server.address().port}\n`))
