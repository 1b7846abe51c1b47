// A room per session, with connection state recovery, which keeps every packet in memory.
import { createServer } from 'node:http'
import { Server } from 'socket.io'

const http = createServer()
const io = new Server(http, { connectionStateRecovery: { maxDisconnectionDuration: 3_600_000 } })

io.on('connection', (socket) => {
  const { room, publisher } = socket.handshake.auth
  if (publisher) {
    socket.on('event', (event) => io.to(room).emit('event', event)).on('flush', (done) => done())
  } else if (!socket.recovered) {
    socket.join(room)
    socket.emit('joined', socket.pid)
  }
})
http.listen(0, '127.0.0.1', () => console.log(`port ${http.address().port}`))
