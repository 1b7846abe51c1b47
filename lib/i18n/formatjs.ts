// All that is used of FormatJS. The build parses each message, and puts `JSON.parse` in the parser's place.
import { IntlMessageFormat } from 'intl-messageformat'

export { formatToParts } from 'intl-messageformat'
export const parseMessage = (message: string) => new IntlMessageFormat(message, 'en').getAst()
