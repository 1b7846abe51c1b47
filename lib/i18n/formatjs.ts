// All that is used of FormatJS. The build parses each message, and puts `JSON.parse` in the parser's place.
import { formatToParts, IntlMessageFormat } from 'intl-messageformat'

export { formatToParts }
export const parseMessage = (message: string): Parameters<typeof formatToParts>[0] =>
  new IntlMessageFormat(message, 'en').getAst()
