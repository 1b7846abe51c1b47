// Wine 8 lacks the socket option TCP_KEEPALIVE, which Windows has. So every connection that asks for keep-alive fails,
// and `fetch` always asks. windows.js shows this with no Holdfast code.
const { Socket } = require('node:net')

const connect = Reflect.get(Socket.prototype, 'connect')
Socket.prototype.connect = function (...args) {
  const socket = connect.apply(this, args)
  if (this._handle?.setKeepAlive) this._handle.setKeepAlive = () => 0
  return socket
}
