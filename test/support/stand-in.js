import { once } from 'node:events'
import { createServer } from 'node:http'

/**
 * An HTTP server on loopback, which closes with the test. It keeps idle connections for good: after a stall of the
 * test's process, an overdue idle timer would run first, and reset a connection on which a request already waits.
 */
export async function standIn(t, answer) {
  const server = createServer({ keepAliveTimeout: 0 }, answer)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t?.teardown(() => server.close().closeAllConnections())
  return { server, url: `http://127.0.0.1:${server.address().port}` }
}
