/** An elicitation with a field of each type. */
export const FORM = {
  mode: 'form',
  message: 'Where should it be deployed?',
  requestedSchema: {
    type: 'object',
    required: ['region', 'replicas', 'public'],
    properties: {
      region: {
        type: 'string',
        title: 'Region',
        oneOf: [
          { const: 'eu', title: 'Europe' },
          { const: 'us', title: 'America' },
        ],
      },
      replicas: { type: 'integer', title: 'Replicas', minimum: 1, maximum: 9 },
      public: { type: 'boolean', title: 'Public', default: false },
      checks: { type: 'array', title: 'Checks', items: { type: 'string', enum: ['lint', 'test'] } },
      owner: { type: 'string', title: 'Owner', description: 'Gets the alerts', format: 'email' },
    },
  },
}

export const ADDRESS = {
  mode: 'url',
  message: 'Log in to the tracker',
  elicitationId: 'login',
  url: `https://tracker.example/authorize?state=${'0123456789'.repeat(12)}&end`,
}

/** The `answers` that give these replies to a card's first questions. */
export const answersTo = ({ input }, ...replies) =>
  Object.fromEntries(replies.map((reply, at) => [input.questions[at].question, reply]))
