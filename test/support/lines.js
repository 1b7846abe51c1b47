export const writeLine = (socket, value) => socket.write(`${JSON.stringify(value)}\n`)

/** The JSON values of a socket, one to a line, until it ends or breaks. */
export async function* readLines(socket) {
  let rest = ''
  try {
    for await (const chunk of socket.setEncoding('utf8')) {
      const lines = chunk.split('\n')
      lines[0] = rest + lines[0]
      rest = lines.pop()
      for (const line of lines) yield JSON.parse(line)
    }
  } catch (error) {
    if (!error.code) throw error
  }
}
