import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'

const HEALTHY = { refusing: false, hanging: false, stalled: false, bytesPerSecond: Infinity, latency: 0, handshake: 0 }

/**
 * A bad network in front of a server on loopback. `target` is its URL, or a function that gives it.
 * "Down" is from the server to the client. It is closed with the test, or by `close` when there is no `t`.
 */
export async function startProxy(t, target) {
  const targetUrl = () => new URL(typeof target === 'function' ? target() : target)
  const links = new Set()
  const faults = { ...HEALTHY }
  let allowance = Infinity
  /** When the link has carried all that it has been given. */
  let clearAt = 0

  function cut() {
    for (const link of links) link.destroy()
  }

  async function write(link, direction, to, chunk) {
    const down = direction === 'down'
    while (chunk.length > 0 && !to.destroyed && !link.silent.has(direction)) {
      if (down && faults.stalled) {
        await sleep(5)
        continue
      }
      const size = down ? Math.min(chunk.length, allowance, Math.ceil(faults.bytesPerSecond / 100)) : chunk.length
      const piece = chunk.subarray(0, size)
      chunk = chunk.subarray(size)
      proxy.bytes[direction] += size
      const spent = down && (allowance -= size) <= 0
      if (spent) allowance = Infinity
      await new Promise((resolve) => to.write(piece, resolve))
      if (spent) cut()
      if (down && faults.bytesPerSecond < Infinity) {
        clearAt = Math.max(clearAt, performance.now()) + (size / faults.bytesPerSecond) * 1000
        await sleep(clearAt - performance.now())
      }
    }
  }

  // It reads ahead only so far, so that a stall reaches the server as a full socket.
  function relay(link, direction, from, to) {
    let queue = Promise.resolve()
    let held = 0
    from.on('data', (chunk) => {
      const due = Math.max(Date.now(), link.openAt) + faults.latency
      if ((held += chunk.length) > 256 * 1024) from.pause()
      queue = queue.then(async () => {
        if (due > Date.now()) await sleep(due - Date.now())
        await write(link, direction, to, chunk)
        if ((held -= chunk.length) <= 256 * 1024) from.resume()
      })
    })
    from.on('error', () => {})
    from.on('close', () => queue.then(() => link.silent.has(direction) || to.end()))
  }

  const server = createServer({ noDelay: true }, (client) => {
    proxy.accepted++
    client.on('error', () => {})
    if (faults.refusing) return client.resetAndDestroy()
    const upstream = connect({ host: '127.0.0.1', port: Number(targetUrl().port), noDelay: true })
    const link = {
      openAt: Date.now() + faults.handshake,
      silent: new Set(faults.hanging ? ['up', 'down'] : []),
      destroy: () => [client, upstream].forEach((socket) => socket.destroy()),
    }
    links.add(link)
    for (const socket of [client, upstream])
      socket.on('close', () => client.destroyed && upstream.destroyed && links.delete(link))
    relay(link, 'up', client, upstream)
    relay(link, 'down', upstream, client)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()

  const proxy = {
    port,
    url: `http://127.0.0.1:${port}${targetUrl().pathname.replace(/\/$/, '')}`,
    /** How many connections have come, refused ones too. */
    accepted: 0,
    bytes: { up: 0, down: 0 },
    /** How many connections are open. */
    get open() {
      return links.size
    },
    /** Ends the open connections. New ones work. */
    cut,
    /** Cuts once, when so many more bytes have gone down. */
    cutAfter: (bytes) => void (allowance = bytes),
    /** Cuts, and resets new connections. */
    refuse() {
      faults.refusing = true
      cut()
    },
    /** Takes new connections, and never answers them. */
    hang: () => void (faults.hanging = true),
    /** The open connections lose all that is sent `up`, `down` or both, for good, and do not close. New ones work. */
    silence(...directions) {
      // A direction that spoke again would have a hole in its stream, which no TCP connection can.
      for (const link of links) {
        for (const direction of directions.length > 0 ? directions : ['up', 'down']) link.silent.add(direction)
      }
    },
    /** Stops reading from the server, and loses nothing. */
    stall: () => void (faults.stalled = true),
    /** Limits all connections together, downwards. */
    throttle: (bytesPerSecond) => void (faults.bytesPerSecond = bytesPerSecond),
    /** Delays each direction by so much. */
    latency: (ms) => void (faults.latency = ms),
    /** A new connection carries nothing for so long, as during TCP's handshake. */
    handshake: (ms) => void (faults.handshake = ms),
    /** Undoes `refuse`, `hang`, `stall`, `throttle`, `latency`, `handshake` and `cutAfter`. */
    restore() {
      Object.assign(faults, HEALTHY)
      allowance = Infinity
    },
    close() {
      cut()
      server.close()
    },
  }
  t?.teardown(() => proxy.close())
  return proxy
}
