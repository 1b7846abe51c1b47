# Written by `npm run openapi` from the routes and schemas/.
openapi: 3.1.0
info:
  title: Holdfast
  version: 0.2.0
  description: |-
    The server runs a coding agent and owns the transcript. A client attaches, gets the transcript back, and carries on.

    The protocol only grows. Ignore unknown types and fields, and have a fallback for unknown values.

    `x-credentials` lists who may use an operation: the scopes of tokens, and `share` for a link to that very session.

    A socket's `101` response is what the server sends on it, and `x-client-frames` is what the client may send. The rules for both are in `docs/protocol.md`.
  license:
    name: MIT
    identifier: MIT
servers:
  - url: .
security:
  - bearer: []
  - header: []
paths:
  /v1/pair:
    post:
      tags:
        - Access
      operationId: pair
      summary: Redeem a pairing code for a token
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/PairRequest"
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Paired"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/pairing-codes:
    post:
      tags:
        - Access
      operationId: createPairingCode
      summary: Make a code with which another device can pair
      x-credentials:
        - full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewPairingCode"
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PairingCode"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/devices:
    get:
      tags:
        - Access
      operationId: listDevices
      summary: List the paired devices
      x-credentials:
        - full
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DeviceList"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/devices/{id}/name:
    put:
      tags:
        - Access
      operationId: renameDevice
      summary: Rename a device, or `current`. Events that it has caused keep the old name
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/DeviceRename"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Device"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/devices/{id}:
    delete:
      tags:
        - Access
      operationId: revokeDevice
      summary: Revoke a device and close its sockets. The id `current` means the one that asks
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/shares:
    post:
      tags:
        - Access
      operationId: createShare
      summary: Make a link with which anyone can read the session's whole transcript, live, until it expires
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: false
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewShare"
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ShareLink"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
    get:
      tags:
        - Access
      operationId: listShares
      summary: List a session's links, and who is watching
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ShareList"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/shares/{share}:
    delete:
      tags:
        - Access
      operationId: endShare
      summary: End a link, and close its sockets
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: share
          in: path
          required: true
          schema:
            type: string
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions:
    post:
      tags:
        - Sessions
      operationId: createSession
      summary: Make a session. Its agent starts with the first message
      x-credentials:
        - full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewSession"
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
    get:
      tags:
        - Sessions
      operationId: listSessions
      summary: List sessions
      x-credentials:
        - full
        - read
      parameters:
        - name: limit
          in: query
          required: false
          description: Sessions per page; 100 by default
          schema:
            minimum: 1
            maximum: 1000
            type: integer
            format: int64
        - name: cursor
          in: query
          required: false
          description: The `next` of a page
          schema:
            pattern: ^[01]-\d{1,15}-\d{1,15}$
            type: string
        - name: archived
          in: query
          required: false
          description: List the archived sessions instead
          schema:
            type: boolean
        - name: inbox
          in: query
          required: false
          description: Only those that wait for an answer, even if archived, or that work, are pinned or are unread
          schema:
            type: boolean
        - name: status
          in: query
          required: false
          schema:
            type: string
            enum:
              - idle
              - starting
              - working
              - waiting
              - stopping
        - name: folder
          in: query
          required: false
          description: Only those with this `cwd` or `repository`
          schema:
            maxLength: 4096
            type: string
        - name: idPrefix
          in: query
          required: false
          description: Only those whose id starts with this
          schema:
            maxLength: 200
            type: string
        - name: updatedBefore
          in: query
          required: false
          description: Only those whose `updatedAt` is earlier
          schema:
            minimum: 0
            maximum: 9007199254740991
            type: integer
            format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SessionList"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/disk:
    get:
      tags:
        - Sessions
      operationId: getDiskUse
      summary: What each session, and everything else in the data folder, takes on disk
      x-credentials:
        - full
      parameters:
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DiskUse"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}:
    get:
      tags:
        - Sessions
      operationId: getSession
      summary: Get a session
      x-credentials:
        - full
        - read
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
    delete:
      tags:
        - Sessions
      operationId: deleteSession
      summary: End its agent, and delete its transcript and blobs
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: wait
          in: query
          required: false
          description: If false, it answers before the files are wiped. In bulk, wait only with the last session
          schema:
            type: boolean
      responses:
        "202":
          description: The session is gone, but its text is still on disk. Unless there is damage, it is wiped by itself
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PendingWipe"
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/controls:
    get:
      tags:
        - Sessions
      operationId: getControls
      summary: What the session's agent supports, as far as it has said
      x-credentials:
        - full
        - read
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: What an agent supports
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Controls"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/commands:
    post:
      tags:
        - Sessions
      operationId: sendCommand
      summary: Send a command, as the socket does
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Command"
      responses:
        "200":
          description: The command is stored and will take effect. A repeat gets the same ack
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Ack"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/warm-up:
    post:
      tags:
        - Sessions
      operationId: warmUpSession
      summary: Start its agent ahead of a message, if that is safe and there is room
      description: Repeat it while the user writes. An agent that gets no message is ended within a minute.
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/agents/warm-up:
    post:
      tags:
        - Sessions
      operationId: warmUpNewSession
      summary: Start an agent ahead of the session that will be made with these fields
      description: Repeat it while the user writes. An agent that gets no message is ended within a minute.
      x-credentials:
        - full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required:
                - id
                - agent
                - cwd
              properties:
                id:
                  minLength: 1
                  maxLength: 128
                  description: Made by the client. A retry with it gets the same session. A lower-case UUID becomes the session's id
                  type: string
                agent:
                  maxLength: 200
                  type: string
                cwd:
                  maxLength: 4096
                  description: An absolute path on the server's machine, or one from `~`
                  type: string
                mode:
                  maxLength: 200
                  type: string
                model:
                  maxLength: 200
                  type: string
                effort:
                  maxLength: 200
                  type: string
                machine:
                  maxLength: 200
                  description: In a fleet, the member to run it on
                  type: string
                worktree:
                  description: Work in a new git worktree and branch
                  type: boolean
                trust:
                  description: Whether agents may load this folder's own hooks and settings. Remembered for the folder
                  type: boolean
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/socket:
    get:
      tags:
        - Sessions
      operationId: attach
      summary: "Attach to a session: its replay, then all that happens"
      description: Each frame from the client is a `Command`.
      x-credentials:
        - full
        - read
        - share
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: after
          in: query
          required: false
          description: "`POS-TS` of the newest event of the client's unbroken run"
          schema:
            pattern: ^\d{1,15}-\d{1,15}$
            type: string
        - name: compress
          in: query
          required: false
          description: Accept permessage-deflate, if it is offered. Only replays are compressed
          schema:
            type: boolean
        - name: whole
          in: query
          required: false
          description: Replay shortened events whole where that is cheap. Any that still has `full` must be fetched
          schema:
            type: boolean
        - name: tail
          in: query
          required: false
          description: Replay about so many bytes of the newest events
          schema:
            minimum: 0
            maximum: 9007199254740991
            type: integer
            format: int64
      x-client-frames:
        $ref: "#/components/schemas/Command"
      responses:
        "101":
          description: A WebSocket. Each frame from the server
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ServerFrame"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/socket:
    get:
      tags:
        - Sessions
      operationId: watchSessions
      summary: Follow changes to the list. Open it first, then fetch the list
      x-credentials:
        - full
        - read
      parameters:
        - name: waiting
          in: query
          required: false
          description: Begin with a `session_state` for each of the newest 20 sessions that wait for an answer
          schema:
            type: boolean
        - name: requests
          in: query
          required: false
          description: "With `waiting`: also send the `open_requests` of those sessions, as far as they are small"
          schema:
            type: boolean
      responses:
        "101":
          description: A WebSocket. Each frame from the server
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListFrame"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/transcript:
    get:
      tags:
        - Transcript
      operationId: getTranscript
      summary: The whole log, or the page next to a position
      x-credentials:
        - full
        - read
        - share
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: compress
          in: query
          required: false
          description: Use Brotli or gzip, if either is accepted. Every route takes this
          schema:
            type: boolean
        - name: whole
          in: query
          required: false
          description: Send shortened events whole where that is cheap, on top of `bytes`
          schema:
            type: boolean
        - name: folded
          in: query
          required: false
          description: A page of whole turns without their steps, which leave gaps in `pos`. Its first and last event are sent
          schema:
            type: boolean
        - name: before
          in: query
          required: false
          description: The page that ends just before this `pos`
          schema:
            minimum: 0
            maximum: 9007199254740991
            type: integer
            format: int64
        - name: after
          in: query
          required: false
          description: The page that starts just after this `pos`
          schema:
            minimum: 0
            maximum: 9007199254740991
            type: integer
            format: int64
        - name: all
          in: query
          required: false
          description: The page goes on to that end of the log, whatever `bytes` and `folded` say
          schema:
            type: boolean
        - name: bytes
          in: query
          required: false
          description: About how large the page is; 256 KB by default. Alone, it asks for the newest page
          schema:
            minimum: 1
            maximum: 8388608
            type: integer
            format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Transcript"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/outline:
    get:
      tags:
        - Transcript
      operationId: getOutline
      summary: A session's prompts, and where each is in the log
      x-credentials:
        - full
        - read
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: before
          in: query
          required: false
          description: Only the prompts before this `pos`
          schema:
            minimum: 0
            maximum: 9007199254740991
            type: integer
            format: int64
        - name: limit
          in: query
          required: false
          description: At most so many; 100 by default
          schema:
            minimum: 1
            maximum: 1000
            type: integer
            format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Outline"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/blobs:
    post:
      tags:
        - Transcript
      operationId: uploadBlob
      summary: Store a file, to attach to a message. Send its bytes with their Content-Type
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          "*/*":
            schema:
              type: string
              format: binary
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/BlobInfo"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/blobs/{blob}:
    get:
      tags:
        - Transcript
      operationId: getBlob
      summary: Get an attachment, or the whole of a shortened event
      x-credentials:
        - full
        - read
        - share
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: blob
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: OK
          content:
            "*/*":
              schema:
                type: string
                format: binary
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /healthz:
    get:
      tags:
        - Machine
      operationId: getHealth
      summary: Whether the server is up
      security: []
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Health"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/server:
    get:
      tags:
        - Machine
      operationId: getServer
      summary: The machine's name, and its agents
      x-credentials:
        - full
        - read
      parameters:
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ServerInfo"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/agents/{name}/status:
    get:
      tags:
        - Machine
      operationId: getAgentStatus
      summary: Whether an agent is installed and, for Claude Code, logged in. It calls no model
      x-credentials:
        - full
      parameters:
        - name: name
          in: path
          required: true
          schema:
            type: string
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AgentStatus"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/folders:
    post:
      tags:
        - Machine
      operationId: createFolder
      summary: Make a folder, or clone a repository into a new one. It answers when that is done
      x-credentials:
        - full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewFolder"
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Folder"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
    get:
      tags:
        - Machine
      operationId: getFolder
      summary: Browse for a folder to work in
      x-credentials:
        - full
      parameters:
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
        - name: path
          in: query
          required: false
          description: An absolute path, or one from `~`, which is the default
          schema:
            maxLength: 4096
            type: string
        - name: agent
          in: query
          required: false
          description: Counts this agent's own trust in `trusted`
          schema:
            maxLength: 200
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Folder"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/recent-folders:
    get:
      tags:
        - Machine
      operationId: listRecentFolders
      summary: The folders of the newest sessions
      x-credentials:
        - full
      parameters:
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RecentFolders"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/addresses:
    get:
      tags:
        - Machine
      operationId: getAddresses
      summary: How this server can be reached
      x-credentials:
        - full
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Addresses"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/public-url/check:
    post:
      tags:
        - Machine
      operationId: checkPublicUrl
      summary: Check that an address leads to this server, for sockets too
      x-credentials:
        - full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/PublicUrl"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PublicUrlCheck"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/public-url:
    put:
      tags:
        - Machine
      operationId: setPublicUrl
      summary: Check that an address leads to this server, then use and save it
      x-credentials:
        - full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/PublicUrl"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Addresses"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/worktree:
    get:
      tags:
        - Sessions
      operationId: getWorktree
      summary: Whether the session's worktree holds work that is nowhere else
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: It goes with its session, unless it has uncommitted or unmerged work, is locked or is in use
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Worktree"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/checkouts/{id}:
    get:
      tags:
        - Sessions
      operationId: getCheckoutProgress
      summary: How far the worktree of a new session has come, by the `id` of the request that makes it
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/CheckoutProgress"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
    delete:
      tags:
        - Sessions
      operationId: stopCheckout
      summary: Give up making a worktree. The request with this `id` then fails with `checkout_stopped`
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/repository:
    get:
      tags:
        - Machine
      operationId: getRepository
      summary: A repository's branches and set-up command, for a new worktree
      x-credentials:
        - full
      parameters:
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
        - name: path
          in: query
          required: true
          description: Any folder of the repository
          schema:
            maxLength: 4096
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RepositoryInfo"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/worktrees:
    get:
      tags:
        - Sessions
      operationId: listKeptWorktrees
      summary: List the worktrees that were kept when their sessions were deleted
      x-credentials:
        - full
      parameters:
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/WorktreeList"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/worktrees/{name}:
    delete:
      tags:
        - Sessions
      operationId: removeWorktree
      summary: Remove a kept worktree, and the branch that was made for it
      x-credentials:
        - full
      parameters:
        - name: name
          in: path
          required: true
          schema:
            type: string
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
        - name: discard
          in: query
          required: false
          description: Its `fingerprint`, once the user has seen its work and agreed to lose it
          schema:
            type: string
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/git:
    get:
      tags:
        - Git
      operationId: getGitState
      summary: The state of the session's branch, and of its pull request
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: logs
          in: query
          required: false
          description: Give failed checks their `log`
          schema:
            type: boolean
        - name: draft
          in: query
          required: false
          description: Add `draft`
          schema:
            type: boolean
        - name: local
          in: query
          required: false
          description: Do not ask the forge, which is the slow part
          schema:
            type: boolean
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/GitState"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
    post:
      tags:
        - Git
      operationId: runGitAction
      summary: Commit, push, update from the base, merge into it, or open a pull request
      description: It answers when the action is done. A retry with the same `id` takes effect once.
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/GitAction"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/GitResult"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/imports:
    get:
      tags:
        - Imports
      operationId: listImports
      summary: List the sessions that were started outside Holdfast
      x-credentials:
        - full
      parameters:
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
        - name: agent
          in: query
          required: false
          description: "`claude` by default"
          schema:
            maxLength: 200
            type: string
        - name: limit
          in: query
          required: false
          description: Sessions per page; 100 by default
          schema:
            minimum: 1
            maximum: 1000
            type: integer
            format: int64
        - name: cursor
          in: query
          required: false
          description: The `next` of a page
          schema:
            pattern: ^\d{1,15}-.{1,400}$
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ImportList"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
    post:
      tags:
        - Imports
      operationId: importSession
      summary: Import one with its whole history. Asked again, it gives the same session, caught up
      x-credentials:
        - full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ImportRequest"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/imports/newest:
    get:
      tags:
        - Imports
      operationId: getNewestMessages
      summary: The last messages of one, to show while a long history is imported
      x-credentials:
        - full
      parameters:
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
        - name: agentSessionId
          in: query
          required: true
          schema:
            minLength: 1
            maxLength: 200
            type: string
        - name: agent
          in: query
          required: false
          description: "`claude` by default"
          schema:
            maxLength: 200
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/NewestMessages"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/fork:
    post:
      tags:
        - Imports
      operationId: forkSession
      summary: Make a new session that goes on from a copy of this conversation, or of its beginning
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: false
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ForkRequest"
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/take-over:
    post:
      tags:
        - Imports
      operationId: takeOver
      summary: End the process that has this session open in a terminal. Ask the user first
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Session"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/hand-back:
    post:
      tags:
        - Imports
      operationId: handBack
      summary: End the session's idle agent, and get the command that continues it in a terminal
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HandBack"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/rewind:
    get:
      tags:
        - Review
      operationId: previewRewind
      summary: List the files that a rewind would touch
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: to
          in: query
          required: true
          schema:
            minimum: 2
            type: integer
            format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RewindPreview"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/costs:
    get:
      tags:
        - Machine
      operationId: getCosts
      summary: What this machine's sessions have cost, by day and repository
      x-credentials:
        - full
        - read
      parameters:
        - name: machine
          in: query
          required: false
          description: In a fleet, the member that is to answer
          schema:
            maxLength: 200
            type: string
        - name: days
          in: query
          required: false
          description: How many days, with today. 30 by default
          schema:
            minimum: 1
            maximum: 366
            type: integer
            format: int64
        - name: timeZone
          in: query
          required: false
          description: Where a day begins, such as `Europe/Paris`. UTC by default
          schema:
            maxLength: 100
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Costs"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /metrics:
    get:
      tags:
        - Machine
      operationId: getMetrics
      summary: The server's state, for Prometheus
      x-credentials:
        - full
        - metrics
      responses:
        "200":
          description: OK
          content:
            text/plain:
              schema:
                type: string
                format: binary
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/search:
    get:
      tags:
        - Search
      operationId: search
      summary: Find text in every session, archived ones too
      x-credentials:
        - full
        - read
      parameters:
        - name: q
          in: query
          required: true
          description: Plain text, found inside words too. Case, accents and the kind of white space do not count
          schema:
            maxLength: 256
            type: string
        - name: limit
          in: query
          required: false
          description: Results per page; 50 by default
          schema:
            minimum: 1
            maximum: 1000
            type: integer
            format: int64
        - name: cursor
          in: query
          required: false
          description: The `next` of a page
          schema:
            pattern: ^[01]-\d{1,15}-\d{1,9}-\d{1,9}$
            type: string
        - name: session
          in: query
          required: false
          description: Search only the session with this id
          schema:
            type: string
        - name: perSession
          in: query
          required: false
          description: At most so many results from one session
          schema:
            minimum: 1
            maximum: 1000
            type: integer
            format: int64
        - name: wait
          in: query
          required: false
          description: Wait at most so many milliseconds for the index. By default, as long as it takes
          schema:
            minimum: 0
            maximum: 600000
            type: integer
            format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SearchResults"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/export:
    get:
      tags:
        - Transcript
      operationId: exportSession
      summary: The whole session as a file, with nothing shortened
      x-credentials:
        - full
        - read
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: format
          in: query
          required: false
          description: "`markdown` by default"
          schema:
            type: string
            enum:
              - markdown
              - ndjson
      responses:
        "200":
          description: OK
          content:
            text/markdown:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/changes:
    get:
      tags:
        - Review
      operationId: listChanges
      summary: "List what changed in the session's folder: since it began, in one turn, or as git sees it"
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: turn
          in: query
          required: false
          description: What the turn that holds this position changed
          schema:
            minimum: 0
            maximum: 9007199254740991
            type: integer
            format: int64
        - name: scope
          in: query
          required: false
          description: "The newest turn, what is not committed, or all since the base branch. Left out: the whole session"
          schema:
            type: string
            enum:
              - last_turn
              - uncommitted
              - base
        - name: diffsFrom
          in: query
          required: false
          description: Also give the diffs of the files from this path on, as many as fit in one answer
          schema:
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Changes"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/diff:
    get:
      tags:
        - Review
      operationId: getDiff
      summary: Get the diff of one changed file
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: path
          in: query
          required: true
          description: From the session's folder, with `/`
          schema:
            minLength: 1
            maxLength: 4096
            type: string
        - name: from
          in: query
          required: false
          description: "For a renamed file: its `from`"
          schema:
            type: string
        - name: text
          in: query
          required: false
          description: Also give the whole file, for the lines around the hunks
          schema:
            type: boolean
        - name: turn
          in: query
          required: false
          description: What the turn that holds this position changed
          schema:
            minimum: 0
            maximum: 9007199254740991
            type: integer
            format: int64
        - name: scope
          in: query
          required: false
          description: "The newest turn, what is not committed, or all since the base branch. Left out: the whole session"
          schema:
            type: string
            enum:
              - last_turn
              - uncommitted
              - base
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/FileDiff"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/file:
    get:
      tags:
        - Review
      operationId: viewFile
      summary: Read a file of the session's folder. It needs no git
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: path
          in: query
          required: true
          description: From the session's folder, with `/`
          schema:
            minLength: 1
            maxLength: 4096
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/FolderFile"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/files:
    get:
      tags:
        - Review
      operationId: listFiles
      summary: Find files in the session's folder by name, or list one folder. It honours ignore rules
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: q
          in: query
          required: false
          description: Some letters of a path, in order
          schema:
            maxLength: 256
            type: string
        - name: folder
          in: query
          required: false
          description: List this folder instead. Empty for the top
          schema:
            maxLength: 4096
            type: string
        - name: ignored
          in: query
          required: false
          description: "With `folder`: also list what is ignored"
          schema:
            type: boolean
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/FileList"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/raw:
    get:
      tags:
        - Review
      operationId: downloadFile
      summary: Get the bytes of a file of the session's folder, of any size. It takes a Range header
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: path
          in: query
          required: true
          description: From the session's folder, with `/`
          schema:
            minLength: 1
            maxLength: 4096
            type: string
      responses:
        "200":
          description: OK
          content:
            "*/*":
              schema:
                type: string
                format: binary
        "206":
          description: Partial Content
          content:
            "*/*":
              schema:
                type: string
                format: binary
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/version:
    get:
      tags:
        - Review
      operationId: getVersion
      summary: Get the bytes of a changed file, before or after the change
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: path
          in: query
          required: true
          description: From the session's folder, with `/`
          schema:
            minLength: 1
            maxLength: 4096
            type: string
        - name: side
          in: query
          required: true
          schema:
            type: string
            enum:
              - before
              - after
        - name: turn
          in: query
          required: false
          description: What the turn that holds this position changed
          schema:
            minimum: 0
            maximum: 9007199254740991
            type: integer
            format: int64
        - name: scope
          in: query
          required: false
          description: "The newest turn, what is not committed, or all since the base branch. Left out: the whole session"
          schema:
            type: string
            enum:
              - last_turn
              - uncommitted
              - base
      responses:
        "200":
          description: OK
          content:
            "*/*":
              schema:
                type: string
                format: binary
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/push:
    get:
      tags:
        - Notifications
      operationId: getPush
      summary: Get the server's push key, and this device's subscription
      x-credentials:
        - full
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PushStatus"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/push/subscription:
    put:
      tags:
        - Notifications
      operationId: subscribe
      summary: Push to this device, in place of any earlier subscription of it
      x-credentials:
        - full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/PushSubscription"
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
    delete:
      tags:
        - Notifications
      operationId: unsubscribe
      summary: Stop pushing to this device
      x-credentials:
        - full
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/push/test:
    post:
      tags:
        - Notifications
      operationId: testPush
      summary: Send a test to this device, or to `--notify-url` if it is not subscribed
      x-credentials:
        - full
      responses:
        "200":
          description: The payload of a push
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Notification"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/presence:
    post:
      tags:
        - Notifications
      operationId: reportPresence
      summary: Say that the user is looking at a session, or has left it
      x-credentials:
        - full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Presence"
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/fleet:
    get:
      tags:
        - Machine
      operationId: getFleet
      summary: The fleet's members, and how far behind each one's copy is
      x-credentials:
        - full
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/FleetStatus"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/fleet/waiting:
    get:
      tags:
        - Machine
      operationId: getWaitingMessage
      summary: The whole text and the attachments of a message that waits for its machine
      x-credentials:
        - full
      parameters:
        - name: session
          in: query
          required: true
          schema:
            pattern: ^[\w-]{1,128}$
            type: string
        - name: id
          in: query
          required: true
          description: The message's id
          schema:
            maxLength: 128
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/WaitingMessage"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/fleet/members/{name}:
    delete:
      tags:
        - Machine
      operationId: forgetMember
      summary: Forget a member that is away, with the copies of its sessions and all that waits for it
      x-credentials:
        - full
      parameters:
        - name: name
          in: path
          required: true
          schema:
            maxLength: 200
            type: string
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/terminal:
    get:
      tags:
        - Terminal
      operationId: checkTerminal
      summary: Whether the session can have a shell. If not, the error says how to get one
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "204":
          description: Done
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/terminal/socket:
    get:
      tags:
        - Terminal
      operationId: attachTerminal
      summary: Attach to the session's shell, which starts if there is none. `cols` with `rows` sets its size
      description: Each frame from the client is a `TerminalCommand`.
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: cols
          in: query
          required: false
          schema:
            minimum: 2
            maximum: 500
            type: integer
            format: int64
        - name: rows
          in: query
          required: false
          schema:
            minimum: 1
            maximum: 200
            type: integer
            format: int64
      x-client-frames:
        $ref: "#/components/schemas/TerminalCommand"
      responses:
        "101":
          description: A WebSocket. Each frame from the server
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/TerminalFrame"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/sessions/{id}/previews:
    get:
      tags:
        - Previews
      operationId: listPreviews
      summary: The ports that the session's own processes listen on
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PreviewList"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
    post:
      tags:
        - Previews
      operationId: createPreviewLink
      summary: A link that opens one of those ports in a browser
      x-credentials:
        - full
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewPreviewLink"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PreviewLink"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/preview-url:
    get:
      tags:
        - Previews
      operationId: getPreviewUrl
      summary: Where previews are served
      x-credentials:
        - full
      responses:
        "200":
          description: Previews are off until both are set
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PreviewSetup"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
    put:
      tags:
        - Previews
      operationId: setPreviewUrl
      summary: Listen on the port and check that the address leads to it, then use and save both
      x-credentials:
        - full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/PreviewAddress"
      responses:
        "200":
          description: Where browsers find previews, and the local port that it leads to
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PreviewAddress"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
  /v1/preview-url/check:
    post:
      tags:
        - Previews
      operationId: checkPreviewUrl
      summary: Check that the preview address leads to its port, for sockets too
      x-credentials:
        - full
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PublicUrlCheck"
        4XX:
          description: Refused
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
        5XX:
          description: The server failed
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/HttpError"
x-approval-inputs:
  - $ref: "#/components/schemas/QuestionInput"
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: A token from pairing or `holdfast token create NAME`
    header:
      type: apiKey
      in: header
      name: x-holdfast-token
      description: The same token, for when a proxy takes `Authorization`. A browser's socket offers the subprotocols `holdfast` and `holdfast.token.TOKEN` instead
  schemas:
    Ack:
      title: Ack
      description: The command is stored and will take effect. A repeat gets the same ack
      type: object
      required:
        - type
        - id
      properties:
        type:
          type: string
          enum:
            - ack
        id:
          type: string
        eventPos:
          description: The event that the command logged
          type: integer
          format: int64
    Addresses:
      title: Addresses
      type: object
      required:
        - port
        - lanOpen
        - lanUrls
      properties:
        port:
          type: integer
          format: int64
        publicUrl:
          type: string
        phoneUrl:
          description: An address that another device can reach, if there is one
          type: string
        verified:
          description: "In the answer to a change: false if a password kept the address from being checked"
          type: boolean
        lanOpen:
          description: The server listens on more than loopback
          type: boolean
        lanUrls:
          description: What its addresses on the local network are, or would be
          type: array
          items:
            type: string
    AgentInfo:
      title: AgentInfo
      type: object
      required:
        - name
        - label
        - description
        - controls
      properties:
        name:
          type: string
        label:
          type: string
        description:
          type: string
        controls:
          $ref: "#/components/schemas/Controls"
        imports:
          description: Sessions that it has had outside Holdfast can be listed and imported
          type: boolean
        handBack:
          description: A session can be continued in a terminal
          type: boolean
        catchesUp:
          description: Turns that are made in a terminal appear here, and a session can be forked
          type: boolean
        ownTrust:
          description: "It decides by itself whether to load a folder's hooks and settings: `trust` does nothing"
          type: boolean
        needsNoTrust:
          description: It loads nothing from a folder, so there is no need to ask for trust
          type: boolean
    AgentStatus:
      title: AgentStatus
      type: object
      required:
        - ready
      properties:
        ready:
          description: Nothing is known that would keep it from answering
          type: boolean
        problem:
          anyOf:
            - type: string
              enum:
                - missing
                - logged_out
                - broken
            - type: string
        message:
          description: The cause and what to do
          type: string
    Answer:
      title: Answer
      description: Answer an approval. The first valid answer wins
      type: object
      required:
        - type
        - id
        - approvalId
        - optionId
      properties:
        type:
          type: string
          enum:
            - answer
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. In one session, a command with this id takes effect once
          type: string
        approvalId:
          type: string
        optionId:
          type: string
        answers:
          description: "For a question: the reply to each question, by the question's text"
          type: object
          additionalProperties:
            anyOf:
              - type: string
              - type: array
                items:
                  type: string
        message:
          description: Why it is denied, for the agent
          type: string
    ApprovalOption:
      title: ApprovalOption
      type: object
      required:
        - id
        - label
        - effect
      properties:
        id:
          type: string
        label:
          type: string
        effect:
          anyOf:
            - type: string
              enum:
                - allow_once
                - allow_always
                - deny
            - type: string
    ApprovalRequest:
      title: ApprovalRequest
      description: The agent waits for an `answer`
      type: object
      required:
        - type
        - pos
        - ts
        - id
        - kind
        - name
        - input
        - options
      properties:
        type:
          type: string
          enum:
            - approval_request
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        id:
          type: string
        kind:
          anyOf:
            - type: string
              enum:
                - tool
                - question
                - plan
            - type: string
        name:
          type: string
        input:
          description: "For a `question`, `{questions: Question[]}`; for a `plan`, `{plan}` in Markdown"
        callId:
          description: The `tool_call` that it is about
          type: string
        reason:
          description: Why the agent asks, if it says
          type: string
        options:
          type: array
          items:
            $ref: "#/components/schemas/ApprovalOption"
        stamp:
          $ref: "#/components/schemas/Stamp"
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    ApprovalResolved:
      title: ApprovalResolved
      description: An approval ended
      type: object
      required:
        - type
        - pos
        - ts
        - id
        - outcome
      properties:
        type:
          type: string
          enum:
            - approval_resolved
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        id:
          type: string
        outcome:
          anyOf:
            - type: string
              enum:
                - allowed
                - denied
                - cancelled
            - type: string
        by:
          description: The name of the device that answered
          type: string
        optionId:
          description: The option that was chosen
          type: string
        answers:
          description: "For a question: the reply to each question, by the question's text"
          type: object
          additionalProperties:
            anyOf:
              - type: string
              - type: array
                items:
                  type: string
        message:
          description: Why it is denied, for the agent
          type: string
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    AssistantText:
      title: AssistantText
      description: A finished block of reply; replaces the draft with its id
      type: object
      required:
        - type
        - pos
        - ts
        - id
        - text
      properties:
        type:
          type: string
          enum:
            - assistant_text
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        id:
          type: string
        text:
          type: string
        partial:
          description: It was cut short
          type: boolean
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    Attachment:
      title: Attachment
      type: object
      required:
        - blob
        - mime
        - bytes
      properties:
        blob:
          type: string
        name:
          type: string
        mime:
          type: string
        bytes:
          type: integer
          format: int64
    AttachmentRef:
      title: AttachmentRef
      description: A blob that was uploaded to this session
      type: object
      required:
        - blob
      properties:
        blob:
          minLength: 1
          maxLength: 200
          type: string
        name:
          maxLength: 255
          type: string
    BackgroundTask:
      title: BackgroundTask
      type: object
      required:
        - id
        - kind
        - description
      properties:
        id:
          type: string
        kind:
          description: A subagent, a program, or work that is set for later
          anyOf:
            - type: string
              enum:
                - agent
                - command
                - schedule
            - type: string
        description:
          type: string
    BlobInfo:
      title: BlobInfo
      type: object
      required:
        - blob
        - mime
        - bytes
      properties:
        blob:
          type: string
        mime:
          type: string
        bytes:
          type: integer
          format: int64
    BranchSummary:
      title: BranchSummary
      description: The state of its branch, as last read
      type: object
      required:
        - step
      properties:
        step:
          description: "What is next: an action, `resolve`, `fix_checks`, `wait`, `draft`, `detached`, `archive` or `none`"
          type: string
        pullRequest:
          description: The number of its pull request
          type: integer
          format: int64
    Cancel:
      title: Cancel
      description: Take a message off the queue
      type: object
      required:
        - type
        - id
        - messageId
      properties:
        type:
          type: string
          enum:
            - cancel
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. In one session, a command with this id takes effect once
          type: string
        messageId:
          minLength: 1
          maxLength: 128
          description: Made by the client. In one session, a command with this id takes effect once
          type: string
        unacked:
          description: The message may not have arrived. If it comes later, it is refused
          type: boolean
    ChangedFile:
      title: ChangedFile
      type: object
      required:
        - path
        - status
        - added
        - removed
      properties:
        path:
          minLength: 1
          maxLength: 4096
          description: From the session's folder, with `/`
          type: string
        status:
          anyOf:
            - type: string
              enum:
                - added
                - modified
                - deleted
                - renamed
            - type: string
        from:
          description: Its path before it was renamed
          type: string
        added:
          description: Lines
          type: integer
          format: int64
        removed:
          description: Lines
          type: integer
          format: int64
        bytes:
          description: Its size now
          type: integer
          format: int64
        bytesBefore:
          description: Its size at the start
          type: integer
          format: int64
        omitted:
          description: Why no text or line counts are given
          anyOf:
            - type: string
              enum:
                - binary
                - too_large
                - unavailable
            - type: string
        generated:
          description: A program seems to have written it, as with a lockfile
          type: boolean
    Changes:
      title: Changes
      type: object
      required:
        - files
        - more
        - exact
      properties:
        files:
          description: By path
          type: array
          items:
            $ref: "#/components/schemas/ChangedFile"
        more:
          description: How many more paths may have changed, past the limit of the list
          type: integer
          format: int64
        exact:
          description: False if the start was not recorded. The changes are then since the last commit before it
          type: boolean
        leftOut:
          description: What was not compared, and so may have changed
          type: array
          items:
            $ref: "#/components/schemas/UncomparedPath"
        moreLeftOut:
          minimum: 0
          maximum: 9007199254740991
          description: How many more were not compared, past the limit of that list
          type: integer
          format: int64
        merged:
          minimum: 0
          maximum: 9007199254740991
          description: How many files are not listed because only commits from another branch changed them
          type: integer
          format: int64
        problem:
          $ref: "#/components/schemas/CheckpointProblem"
        base:
          description: "With `scope=base`: the branch"
          type: string
        diffs:
          description: With `diffsFrom`
          type: array
          items:
            $ref: "#/components/schemas/FileDiff"
    ChangesSize:
      title: ChangesSize
      description: What the Changes screen showed after its last turn or rewind
      type: object
      required:
        - files
      properties:
        files:
          type: integer
          format: int64
        added:
          type: integer
          format: int64
        removed:
          type: integer
          format: int64
    Check:
      title: Check
      type: object
      required:
        - name
        - state
      properties:
        name:
          type: string
        state:
          anyOf:
            - type: string
              enum:
                - failed
                - pending
                - passed
            - type: string
        url:
          description: Its page, always http or https
          type: string
        log:
          description: The end of its log, if it failed and the forge has one
          type: string
    CheckoutProgress:
      title: CheckoutProgress
      type: object
      required:
        - running
      properties:
        running:
          description: A worktree is being made for this request
          type: boolean
        done:
          description: Files written so far, once git has said
          type: integer
          format: int64
        total:
          type: integer
          format: int64
    Checkpoint:
      title: Checkpoint
      description: What a turn or a rewind changed in the folder, or else a `problem`
      type: object
      properties:
        files:
          description: How many files changed
          type: integer
          format: int64
        added:
          description: Lines. Left out if there was too much to count
          type: integer
          format: int64
        removed:
          description: Lines
          type: integer
          format: int64
        before:
          description: The id of a snapshot. Only the server can use it
          type: string
        after:
          description: The id of a snapshot
          type: string
        uncertain:
          description: Someone else may have made these changes, or all of them. A rewind treats them as conflicts
          anyOf:
            - type: boolean
            - type: array
              items:
                type: string
        problem:
          $ref: "#/components/schemas/CheckpointProblem"
    CheckpointProblem:
      title: CheckpointProblem
      description: Why there is no checkpoint. `no_checkpoints` means that this folder has none; the rest are failures
      type: object
      required:
        - code
        - message
      properties:
        code:
          type: string
        message:
          type: string
    Choice:
      title: Choice
      type: object
      required:
        - id
        - label
      properties:
        id:
          type: string
        label:
          type: string
        description:
          type: string
        asks:
          description: "On a mode: it asks before it runs a command. No other mode is carried over to a new session"
          type: boolean
        efforts:
          description: "On a model: the efforts that it takes, if that is known"
          type: array
          items:
            type: string
    Command:
      title: Command
      oneOf:
        - $ref: "#/components/schemas/Send"
        - $ref: "#/components/schemas/Cancel"
        - $ref: "#/components/schemas/Answer"
        - $ref: "#/components/schemas/Interrupt"
        - $ref: "#/components/schemas/ResumeQueue"
        - $ref: "#/components/schemas/Configure"
        - $ref: "#/components/schemas/StopTask"
        - $ref: "#/components/schemas/ReconnectMcp"
        - $ref: "#/components/schemas/Rewind"
      discriminator:
        propertyName: type
        mapping:
          send: "#/components/schemas/Send"
          cancel: "#/components/schemas/Cancel"
          answer: "#/components/schemas/Answer"
          interrupt: "#/components/schemas/Interrupt"
          resume_queue: "#/components/schemas/ResumeQueue"
          configure: "#/components/schemas/Configure"
          stop_task: "#/components/schemas/StopTask"
          reconnect_mcp: "#/components/schemas/ReconnectMcp"
          rewind: "#/components/schemas/Rewind"
    Configure:
      title: Configure
      description: Change settings of the session
      type: object
      required:
        - type
        - id
      properties:
        type:
          type: string
          enum:
            - configure
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. In one session, a command with this id takes effect once
          type: string
        mode:
          minLength: 1
          maxLength: 200
          type: string
        model:
          minLength: 1
          maxLength: 200
          type: string
        effort:
          minLength: 1
          maxLength: 200
          type: string
        title:
          minLength: 1
          maxLength: 200
          type: string
        archived:
          type: boolean
        pinned:
          type: boolean
        read:
          minimum: 0
          description: The newest `pos` that was read. It only moves forwards, up to `head`
          type: integer
          format: int64
    Controls:
      title: Controls
      description: What an agent supports
      type: object
      required:
        - steer
        - modes
        - models
        - commands
      properties:
        steer:
          description: A message can join a running turn
          type: boolean
        modes:
          description: What `configure` accepts as `mode`. The first is the default
          type: array
          items:
            $ref: "#/components/schemas/Choice"
        models:
          description: What to offer as `model`. The first is the default
          type: array
          items:
            $ref: "#/components/schemas/Choice"
        efforts:
          description: What `configure` accepts as `effort`. `auto` leaves it to the agent
          type: array
          items:
            $ref: "#/components/schemas/Choice"
        commands:
          type: array
          items:
            $ref: "#/components/schemas/SlashCommand"
    ConversationRewind:
      title: ConversationRewind
      type: object
      required:
        - pos
        - to
        - conversation
      properties:
        pos:
          type: integer
          format: int64
        to:
          type: integer
          format: int64
        conversation:
          type: boolean
    CostRow:
      title: CostRow
      type: object
      required:
        - day
        - repository
        - unreported
      properties:
        day:
          description: As `2027-01-31`
          type: string
        repository:
          description: The folder. A worktree counts as the one that it was made from
          type: string
        costUsd:
          description: As the agents estimate it. Left out if none of them did
          type: number
        unreported:
          description: The agents that worked there that day and gave no cost
          type: array
          items:
            type: string
    Costs:
      title: Costs
      type: object
      required:
        - costs
      properties:
        costs:
          description: The newest day first, and in a day the highest cost
          type: array
          items:
            $ref: "#/components/schemas/CostRow"
    Device:
      title: Device
      type: object
      required:
        - id
        - name
        - createdAt
      properties:
        id:
          type: string
        name:
          type: string
        createdAt:
          description: When it got its token, in milliseconds since 1970
          type: integer
          format: int64
        origin:
          description: The origin of another server's app, from which it may call
          type: string
        scope:
          description: "What a token may do: everything, read sessions, or read /metrics. Without one, it is `full`"
          anyOf:
            - type: string
              enum:
                - full
                - read
                - metrics
            - type: string
        lastUsedAt:
          description: When it last made a request or had a socket open, to within a minute, in milliseconds since 1970
          type: integer
          format: int64
    DeviceAdded:
      title: DeviceAdded
      description: A new token was issued
      type: object
      required:
        - type
        - device
      properties:
        type:
          type: string
          enum:
            - device_added
        device:
          $ref: "#/components/schemas/Device"
    DeviceList:
      title: DeviceList
      type: object
      required:
        - devices
        - current
      properties:
        devices:
          type: array
          items:
            $ref: "#/components/schemas/Device"
        current:
          description: The id of the device that asks
          type: string
    DeviceRename:
      title: DeviceRename
      type: object
      required:
        - name
      properties:
        name:
          minLength: 1
          maxLength: 64
          type: string
    DiskUse:
      title: DiskUse
      type: object
      required:
        - sessions
      properties:
        sessions:
          description: Each session's transcript, blobs, agent's files and copies for review. Worktrees are in `other`
          type: array
          items:
            $ref: "#/components/schemas/SessionSize"
        other:
          description: Whatever is not counted for a session, the largest first
          type: array
          items:
            $ref: "#/components/schemas/OtherSize"
        total:
          description: The sum of both lists
          type: integer
          format: int64
    DraftDropped:
      title: DraftDropped
      description: The agent took a draft back
      type: object
      required:
        - type
        - id
      properties:
        type:
          type: string
          enum:
            - draft_dropped
        id:
          type: string
    ErrorFrame:
      title: ErrorFrame
      description: The command took no effect, and is not remembered
      type: object
      required:
        - type
        - code
        - message
      properties:
        type:
          type: string
          enum:
            - error
        id:
          description: The command's id, if it had one
          type: string
        code:
          type: string
        message:
          type: string
        retry:
          description: The same command may work later
          type: boolean
    FileDiff:
      title: FileDiff
      type: object
      required:
        - file
        - hunks
        - truncated
      properties:
        file:
          $ref: "#/components/schemas/ChangedFile"
        hunks:
          type: array
          items:
            $ref: "#/components/schemas/Hunk"
        truncated:
          description: The diff has more lines than are given
          type: boolean
        lineCount:
          minimum: 0
          maximum: 9007199254740991
          description: How many lines the file has after the change
          type: integer
          format: int64
        text:
          description: "If asked for: the whole file after the change"
          type: string
    FileEntry:
      title: FileEntry
      type: object
      required:
        - path
      properties:
        path:
          description: From the session's folder, with `/`
          type: string
        folder:
          description: It is a folder
          type: boolean
        bytes:
          minimum: 0
          maximum: 9007199254740991
          description: The size of a file
          type: integer
          format: int64
        ignored:
          description: An ignore rule covers it
          type: boolean
    FileList:
      title: FileList
      type: object
      required:
        - files
      properties:
        files:
          description: Best match first. A folder's entries are by name, with folders first
          type: array
          items:
            $ref: "#/components/schemas/FileEntry"
        truncated:
          description: The folder has more than could be listed or searched
          type: boolean
    FleetStatus:
      title: FleetStatus
      type: object
      required:
        - machine
        - members
      properties:
        machine:
          description: The member that answers
          type: string
        problem:
          description: Why it cannot use the database, in which case no members are listed
          type: string
        members:
          type: array
          items:
            $ref: "#/components/schemas/Member"
    FleetSummary:
      title: FleetSummary
      type: object
      required:
        - id
        - members
      properties:
        id:
          description: The same on every member. Servers that share it list the same sessions
          type: string
        members:
          type: array
          items:
            $ref: "#/components/schemas/MemberSummary"
    Folder:
      title: Folder
      type: object
      required:
        - path
        - folders
      properties:
        path:
          description: Its real path, with no link in it
          type: string
        parent:
          description: Left out at the root
          type: string
        folders:
          description: "The folders in it, by name: the first 2,000, hidden ones last"
          type: array
          items:
            type: object
            required:
              - name
              - path
            properties:
              name:
                type: string
              path:
                type: string
        git:
          description: It is in a git repository, so a session can have a worktree
          type: boolean
        trusted:
          description: Whether its own hooks and settings may be loaded. Left out if nobody has said
          type: boolean
        last:
          $ref: "#/components/schemas/FolderChoices"
    FolderChoices:
      title: FolderChoices
      description: What was last chosen for it
      type: object
      required:
        - agent
      properties:
        agent:
          type: string
        mode:
          type: string
        model:
          type: string
        effort:
          type: string
        worktree:
          description: Its last session had a worktree
          type: boolean
    FolderFile:
      title: FolderFile
      type: object
      required:
        - path
        - bytes
      properties:
        path:
          minLength: 1
          maxLength: 4096
          description: From the session's folder, with `/`
          type: string
        bytes:
          type: integer
          format: int64
        text:
          description: With `\n` as its line end
          type: string
        omitted:
          description: Why no text or line counts are given
          anyOf:
            - type: string
              enum:
                - binary
                - too_large
                - unavailable
            - type: string
    ForkRequest:
      title: ForkRequest
      type: object
      properties:
        at:
          minimum: 2
          description: Go on from just before this `pos`. By default, the end
          type: integer
          format: int64
        worktree:
          description: Work in a new worktree, which has the files of that moment
          type: boolean
    FullEvent:
      title: FullEvent
      description: "On a shortened event: the blob that holds the whole event's JSON"
      type: object
      required:
        - blob
        - bytes
      properties:
        blob:
          type: string
        bytes:
          type: integer
          format: int64
        missing:
          description: Its file is gone, so the rest cannot be had
          type: boolean
    GitAction:
      title: GitAction
      type: object
      required:
        - id
        - action
      properties:
        id:
          minLength: 1
          maxLength: 200
          description: A retry with the same id takes effect once
          type: string
        action:
          type: string
          enum:
            - commit
            - push
            - update
            - merge
            - pull_request
        message:
          maxLength: 60000
          description: A commit's message, or a pull request's title and, after the first line, its description
          type: string
        files:
          description: "For `commit`: the uncommitted files to take. All of them by default"
          type: array
          items:
            type: string
        head:
          description: The commit that the user saw. If the branch has moved on, nothing is done
          type: string
        local:
          description: "For `merge`: merge on this machine, without asking the forge"
          type: boolean
        ignoreChecks:
          description: "For `merge`: go ahead although checks have failed or are running"
          type: boolean
    GitFailure:
      title: GitFailure
      description: Why the last action failed, until the branch moves or a turn runs
      type: object
      required:
        - action
        - code
        - message
      properties:
        action:
          anyOf:
            - type: string
              enum:
                - commit
                - push
                - update
                - merge
                - pull_request
            - type: string
        code:
          type: string
        message:
          type: string
        problem:
          $ref: "#/components/schemas/GitProblem"
        retry:
          description: It may work later. Such a failure is not logged
          type: boolean
    GitProblem:
      title: GitProblem
      description: What a refused git action has beside its code and message
      type: object
      properties:
        output:
          description: The end of what git, a hook or gh printed
          type: string
        files:
          description: The first 100 files that conflict or are in the way
          type: array
          items:
            type: string
        ref:
          description: "For a conflict: what to merge into the branch in order to resolve it"
          type: string
        url:
          description: Where to do it by hand
          type: string
        checks:
          description: The checks that failed or are running
          type: array
          items:
            $ref: "#/components/schemas/Check"
    GitResult:
      title: GitResult
      type: object
      properties:
        commit:
          description: The commit that was made or pushed, or that the branch or the base is now at
          type: string
        url:
          description: The pull request, or the link that the push printed. Always http or https
          type: string
        pullRequest:
          $ref: "#/components/schemas/PullRequest"
        queued:
          description: The forge took the merge, and has not done it yet
          type: boolean
    GitState:
      title: GitState
      type: object
      required:
        - branch
        - base
        - uncommitted
        - ahead
        - behind
        - unpushed
        - files
      properties:
        branch:
          description: The branch that it is on, or `(detached at COMMIT)`
          type: string
        base:
          description: The branch that its work is for
          type: string
        uncommitted:
          description: Files that a commit would take
          type: integer
          format: int64
        ahead:
          description: Commits that the base lacks
          type: integer
          format: int64
        behind:
          description: Commits of the base, as last fetched, that it lacks
          type: integer
          format: int64
        unpushed:
          description: Commits that a push would send. 0 with no remote
          type: integer
          format: int64
        files:
          description: The first 500 uncommitted files
          type: array
          items:
            $ref: "#/components/schemas/UncommittedFile"
        head:
          description: Its commit, unless there is none yet
          type: string
        leftOut:
          description: The uncommitted files are those that the last commit left out, and have not changed since
          type: boolean
        detached:
          description: It is on no branch
          type: boolean
        remote:
          description: The name of the remote that a push goes to
          type: string
        pushed:
          description: The remote has a branch of this name
          type: boolean
        merged:
          description: It has work of its own, and the base has all of it. A squash merge counts
          type: boolean
        operation:
          description: What git is in the middle of
          anyOf:
            - type: string
              enum:
                - merge
                - rebase
                - cherry-pick
                - revert
            - type: string
        link:
          description: What its first push printed for opening a pull request. Always http or https
          type: string
        draft:
          description: A commit message, drafted from the session
          type: string
        failure:
          $ref: "#/components/schemas/GitFailure"
        running:
          description: The action that is under way
          type: string
        pullRequest:
          $ref: "#/components/schemas/PullRequest"
        forge:
          description: What came of asking for the pull request. Absent with no remote or branch, and until it is known
          anyOf:
            - type: string
              enum:
                - github
                - other
                - gh_missing
                - gh_logged_out
                - unreachable
            - type: string
    HandBack:
      title: HandBack
      type: object
      required:
        - command
      properties:
        command:
          description: Continues the session in a terminal on the server's machine
          type: string
    HeadMoved:
      title: HeadMoved
      description: Another commit is checked out than at that time. A rewind leaves it so
      type: object
      properties:
        from:
          type: string
        to:
          type: string
    Health:
      title: Health
      type: object
      required:
        - ok
      properties:
        ok:
          type: boolean
    HttpError:
      title: HttpError
      type: object
      required:
        - statusCode
        - code
        - error
        - message
      properties:
        statusCode:
          type: integer
          format: int64
        code:
          description: Stable; for programs
          type: string
        error:
          type: string
        message:
          description: The cause and what to do; for people
          type: string
        retry:
          description: The same request may work later
          type: boolean
        problem:
          $ref: "#/components/schemas/GitProblem"
    Hunk:
      title: Hunk
      type: object
      required:
        - oldStart
        - newStart
        - heading
        - lines
      properties:
        oldStart:
          type: integer
          format: int64
        newStart:
          type: integer
          format: int64
        heading:
          description: The line above it that seems to begin its section, if any
          type: string
        lines:
          type: array
          items:
            $ref: "#/components/schemas/HunkLine"
    HunkLine:
      title: HunkLine
      type: object
      required:
        - kind
        - text
        - number
      properties:
        kind:
          anyOf:
            - type: string
              enum:
                - same
                - added
                - removed
            - type: string
        text:
          description: Without its line end
          type: string
        number:
          description: In the file as it is now; for a removed line, as it was
          type: integer
          format: int64
        noNewline:
          description: It ends the file, and has no line end
          type: boolean
    ImportList:
      title: ImportList
      type: object
      required:
        - imports
      properties:
        imports:
          description: The newest first
          type: array
          items:
            $ref: "#/components/schemas/OutsideSession"
        next:
          description: The cursor of the next page, if there is one
          type: string
    ImportRequest:
      title: ImportRequest
      type: object
      required:
        - agentSessionId
      properties:
        machine:
          maxLength: 200
          description: In a fleet, the member that is to answer
          type: string
        agentSessionId:
          minLength: 1
          maxLength: 200
          type: string
        agent:
          maxLength: 200
          description: "`claude` by default"
          type: string
    Interrupt:
      title: Interrupt
      description: Stop the turn, and hold the queue
      type: object
      required:
        - type
        - id
      properties:
        type:
          type: string
          enum:
            - interrupt
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. In one session, a command with this id takes effect once
          type: string
        seen:
          minimum: 0
          description: Spares a turn that began after this `pos`
          type: integer
          format: int64
        holds:
          maxItems: 1000
          description: The messages that waited when Stop was pressed, sent or not. Each is held, even if it comes later, or its turn is stopped
          type: array
          items:
            minLength: 1
            maxLength: 128
            description: Made by the client. In one session, a command with this id takes effect once
            type: string
    KnownListFrame:
      oneOf:
        - $ref: "#/components/schemas/SessionState"
        - $ref: "#/components/schemas/SessionDeleted"
        - $ref: "#/components/schemas/OpenRequests"
        - $ref: "#/components/schemas/Ping"
        - $ref: "#/components/schemas/DeviceAdded"
        - $ref: "#/components/schemas/SharesChanged"
      discriminator:
        propertyName: type
        mapping:
          session_state: "#/components/schemas/SessionState"
          session_deleted: "#/components/schemas/SessionDeleted"
          open_requests: "#/components/schemas/OpenRequests"
          ping: "#/components/schemas/Ping"
          device_added: "#/components/schemas/DeviceAdded"
          shares_changed: "#/components/schemas/SharesChanged"
      title: KnownListFrame
    KnownLoggedEvent:
      oneOf:
        - $ref: "#/components/schemas/SessionInit"
        - $ref: "#/components/schemas/MessageQueued"
        - $ref: "#/components/schemas/UserMessage"
        - $ref: "#/components/schemas/MessageCancelled"
        - $ref: "#/components/schemas/TurnStart"
        - $ref: "#/components/schemas/AssistantText"
        - $ref: "#/components/schemas/Thinking"
        - $ref: "#/components/schemas/Retracted"
        - $ref: "#/components/schemas/ToolCall"
        - $ref: "#/components/schemas/ToolResult"
        - $ref: "#/components/schemas/ApprovalRequest"
        - $ref: "#/components/schemas/ApprovalResolved"
        - $ref: "#/components/schemas/TurnEnd"
        - $ref: "#/components/schemas/Notice"
        - $ref: "#/components/schemas/Rewound"
      discriminator:
        propertyName: type
        mapping:
          session_init: "#/components/schemas/SessionInit"
          message_queued: "#/components/schemas/MessageQueued"
          user_message: "#/components/schemas/UserMessage"
          message_cancelled: "#/components/schemas/MessageCancelled"
          turn_start: "#/components/schemas/TurnStart"
          assistant_text: "#/components/schemas/AssistantText"
          thinking: "#/components/schemas/Thinking"
          retracted: "#/components/schemas/Retracted"
          tool_call: "#/components/schemas/ToolCall"
          tool_result: "#/components/schemas/ToolResult"
          approval_request: "#/components/schemas/ApprovalRequest"
          approval_resolved: "#/components/schemas/ApprovalResolved"
          turn_end: "#/components/schemas/TurnEnd"
          notice: "#/components/schemas/Notice"
          rewound: "#/components/schemas/Rewound"
      title: KnownLoggedEvent
    KnownReplayedEvent:
      oneOf:
        - $ref: "#/components/schemas/SessionInit"
        - $ref: "#/components/schemas/MessageQueued"
        - $ref: "#/components/schemas/UserMessage"
        - $ref: "#/components/schemas/MessageCancelled"
        - $ref: "#/components/schemas/TurnStart"
        - $ref: "#/components/schemas/AssistantText"
        - $ref: "#/components/schemas/Thinking"
        - $ref: "#/components/schemas/Retracted"
        - $ref: "#/components/schemas/ToolCall"
        - $ref: "#/components/schemas/ToolResult"
        - $ref: "#/components/schemas/ApprovalRequest"
        - $ref: "#/components/schemas/ApprovalResolved"
        - $ref: "#/components/schemas/TurnEnd"
        - $ref: "#/components/schemas/Notice"
        - $ref: "#/components/schemas/Rewound"
        - $ref: "#/components/schemas/TextDelta"
      discriminator:
        propertyName: type
        mapping:
          session_init: "#/components/schemas/SessionInit"
          message_queued: "#/components/schemas/MessageQueued"
          user_message: "#/components/schemas/UserMessage"
          message_cancelled: "#/components/schemas/MessageCancelled"
          turn_start: "#/components/schemas/TurnStart"
          assistant_text: "#/components/schemas/AssistantText"
          thinking: "#/components/schemas/Thinking"
          retracted: "#/components/schemas/Retracted"
          tool_call: "#/components/schemas/ToolCall"
          tool_result: "#/components/schemas/ToolResult"
          approval_request: "#/components/schemas/ApprovalRequest"
          approval_resolved: "#/components/schemas/ApprovalResolved"
          turn_end: "#/components/schemas/TurnEnd"
          notice: "#/components/schemas/Notice"
          rewound: "#/components/schemas/Rewound"
          text_delta: "#/components/schemas/TextDelta"
      title: KnownReplayedEvent
    KnownServerFrame:
      oneOf:
        - $ref: "#/components/schemas/SessionInit"
        - $ref: "#/components/schemas/MessageQueued"
        - $ref: "#/components/schemas/UserMessage"
        - $ref: "#/components/schemas/MessageCancelled"
        - $ref: "#/components/schemas/TurnStart"
        - $ref: "#/components/schemas/AssistantText"
        - $ref: "#/components/schemas/Thinking"
        - $ref: "#/components/schemas/Retracted"
        - $ref: "#/components/schemas/ToolCall"
        - $ref: "#/components/schemas/ToolResult"
        - $ref: "#/components/schemas/ApprovalRequest"
        - $ref: "#/components/schemas/ApprovalResolved"
        - $ref: "#/components/schemas/TurnEnd"
        - $ref: "#/components/schemas/Notice"
        - $ref: "#/components/schemas/Rewound"
        - $ref: "#/components/schemas/StructuredReplay"
        - $ref: "#/components/schemas/TextDelta"
        - $ref: "#/components/schemas/DraftDropped"
        - $ref: "#/components/schemas/SessionState"
        - $ref: "#/components/schemas/Ack"
        - $ref: "#/components/schemas/ErrorFrame"
        - $ref: "#/components/schemas/Ping"
        - $ref: "#/components/schemas/DeviceAdded"
        - $ref: "#/components/schemas/SharesChanged"
      discriminator:
        propertyName: type
        mapping:
          session_init: "#/components/schemas/SessionInit"
          message_queued: "#/components/schemas/MessageQueued"
          user_message: "#/components/schemas/UserMessage"
          message_cancelled: "#/components/schemas/MessageCancelled"
          turn_start: "#/components/schemas/TurnStart"
          assistant_text: "#/components/schemas/AssistantText"
          thinking: "#/components/schemas/Thinking"
          retracted: "#/components/schemas/Retracted"
          tool_call: "#/components/schemas/ToolCall"
          tool_result: "#/components/schemas/ToolResult"
          approval_request: "#/components/schemas/ApprovalRequest"
          approval_resolved: "#/components/schemas/ApprovalResolved"
          turn_end: "#/components/schemas/TurnEnd"
          notice: "#/components/schemas/Notice"
          rewound: "#/components/schemas/Rewound"
          structured_replay: "#/components/schemas/StructuredReplay"
          text_delta: "#/components/schemas/TextDelta"
          draft_dropped: "#/components/schemas/DraftDropped"
          session_state: "#/components/schemas/SessionState"
          ack: "#/components/schemas/Ack"
          error: "#/components/schemas/ErrorFrame"
          ping: "#/components/schemas/Ping"
          device_added: "#/components/schemas/DeviceAdded"
          shares_changed: "#/components/schemas/SharesChanged"
      title: KnownServerFrame
    KnownTerminalFrame:
      oneOf:
        - $ref: "#/components/schemas/TerminalScreen"
        - $ref: "#/components/schemas/TerminalOutput"
        - $ref: "#/components/schemas/ErrorFrame"
        - $ref: "#/components/schemas/Ping"
        - $ref: "#/components/schemas/DeviceAdded"
      discriminator:
        propertyName: type
        mapping:
          terminal_screen: "#/components/schemas/TerminalScreen"
          terminal_output: "#/components/schemas/TerminalOutput"
          error: "#/components/schemas/ErrorFrame"
          ping: "#/components/schemas/Ping"
          device_added: "#/components/schemas/DeviceAdded"
      title: KnownTerminalFrame
    ListFrame:
      title: ListFrame
      description: What the session list's socket sends
      anyOf:
        - $ref: "#/components/schemas/KnownListFrame"
        - $ref: "#/components/schemas/UnknownFrame"
    LoggedEvent:
      title: LoggedEvent
      anyOf:
        - $ref: "#/components/schemas/KnownLoggedEvent"
        - $ref: "#/components/schemas/UnknownFrame"
    McpServer:
      title: McpServer
      type: object
      required:
        - name
        - status
      properties:
        name:
          type: string
        status:
          anyOf:
            - type: string
              enum:
                - connected
                - connecting
                - failed
                - needs_login
                - disabled
            - type: string
        error:
          description: Why it failed, in the agent's words
          type: string
    Member:
      title: Member
      type: object
      required:
        - name
        - seenAt
        - version
        - sessions
        - behind
        - waiting
      properties:
        name:
          type: string
        away:
          description: It is out of reach
          type: boolean
        seenAt:
          description: When it last reported to the database, in milliseconds since 1970
          type: integer
          format: int64
        version:
          type: string
        publicUrl:
          description: Its own address, which the shell and previews need
          type: string
        sessions:
          description: How many of its sessions have a copy
          type: integer
          format: int64
        behind:
          description: How many of its events had no copy yet, when it last reported
          type: integer
          format: int64
        waiting:
          description: How many commands wait for it
          type: integer
          format: int64
    MemberSummary:
      title: MemberSummary
      type: object
      required:
        - name
      properties:
        name:
          type: string
        away:
          description: It is out of reach
          type: boolean
    MessageCancelled:
      title: MessageCancelled
      description: A message was taken off the queue
      type: object
      required:
        - type
        - pos
        - ts
        - id
      properties:
        type:
          type: string
          enum:
            - message_cancelled
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        id:
          type: string
        by:
          description: The name of the device that cancelled it
          type: string
        replacedBy:
          description: It was edited, and this is the id of the new version
          type: string
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    MessageQueued:
      title: MessageQueued
      description: Accepted during a turn, or for later; the agent has not read it
      type: object
      required:
        - type
        - pos
        - ts
        - id
        - text
        - delivery
      properties:
        type:
          type: string
          enum:
            - message_queued
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        id:
          type: string
        text:
          type: string
        attachments:
          type: array
          items:
            $ref: "#/components/schemas/Attachment"
        by:
          description: The name of the device that sent it
          type: string
        delivery:
          description: During a turn, `queue` waits for its end and `steer` joins it
          anyOf:
            - type: string
              enum:
                - queue
                - steer
            - type: string
        sendAt:
          description: "The `at` of its `send`: it does not go before then, in milliseconds since 1970"
          type: integer
          format: int64
        place:
          description: "On an edit: the `pos` of its first version, whose place in the queue it has"
          type: integer
          format: int64
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    MissingSessions:
      title: MissingSessions
      description: "In a fleet: why other machines' sessions may be missing or out of date"
      type: object
      required:
        - code
        - message
      properties:
        code:
          type: string
        message:
          type: string
    NewestMessages:
      title: NewestMessages
      type: object
      required:
        - messages
      properties:
        messages:
          description: Oldest first. Empty if the agent cannot tell without reading the whole history
          type: array
          items:
            type: object
            required:
              - type
              - text
            properties:
              type:
                anyOf:
                  - type: string
                    enum:
                      - user_message
                      - assistant_text
                  - type: string
              text:
                description: A long one is cut, and ends in `…`
                type: string
    NewFolder:
      title: NewFolder
      type: object
      required:
        - path
      properties:
        machine:
          maxLength: 200
          description: In a fleet, the member that is to answer
          type: string
        path:
          maxLength: 4096
          description: An absolute path, or one from `~`. Missing parents are made too
          type: string
        url:
          maxLength: 2048
          description: A git repository to clone into it
          type: string
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. A retry with it gets the same clone
          type: string
    NewPairingCode:
      title: NewPairingCode
      type: object
      properties:
        origin:
          maxLength: 2048
          description: "For the app of another server: that app's address"
          type: string
    NewPreviewLink:
      title: NewPreviewLink
      type: object
      required:
        - port
      properties:
        port:
          minimum: 1
          maximum: 65535
          type: integer
          format: int64
        path:
          pattern: ^/
          maxLength: 4096
          description: The page to open, with its query and fragment
          type: string
    NewSession:
      title: NewSession
      type: object
      required:
        - agent
        - cwd
      properties:
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. A retry with it gets the same session. A lower-case UUID becomes the session's id
          type: string
        agent:
          maxLength: 200
          type: string
        cwd:
          maxLength: 4096
          description: An absolute path on the server's machine, or one from `~`
          type: string
        mode:
          maxLength: 200
          type: string
        model:
          maxLength: 200
          type: string
        effort:
          maxLength: 200
          type: string
        machine:
          maxLength: 200
          description: In a fleet, the member to run it on
          type: string
        text:
          description: The first message. It waits until the worktree is ready. Its id is the request's `id`
          type: string
        title:
          minLength: 1
          maxLength: 200
          description: In place of the first message's start. It names the branch
          type: string
        worktree:
          description: Work in a new git worktree and branch
          type: boolean
        base:
          maxLength: 200
          description: The branch that the worktree starts from, fetched first. By default the one that `cwd` is on, which is fetched only with `text` or `title`
          type: string
        branch:
          maxLength: 200
          description: The worktree's new branch. By default it is named after the task
          type: string
        setup:
          maxLength: 4096
          description: A shell command to run in the new worktree, if the folder is trusted. It is remembered for the repository, and an empty one is none
          type: string
        trust:
          description: Whether agents may load this folder's own hooks and settings. Remembered for the folder
          type: boolean
    NewShare:
      title: NewShare
      type: object
      properties:
        hours:
          exclusiveMinimum: 0
          maximum: 720
          description: "How long the link works: 24 by default"
          type: number
        name:
          maxLength: 64
          description: Whom it is for. Viewers are not told
          type: string
    Notice:
      title: Notice
      description: "Something to tell the user: an error, a limit, a change of mode"
      type: object
      required:
        - type
        - pos
        - ts
        - level
        - code
        - text
      properties:
        type:
          type: string
          enum:
            - notice
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        level:
          anyOf:
            - type: string
              enum:
                - info
                - warning
                - error
            - type: string
        code:
          type: string
        text:
          description: In English
          type: string
        values:
          description: What `text` was made from. Each code has its own
          type: object
          additionalProperties: {}
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    Notification:
      title: Notification
      description: The payload of a push
      type: object
      required:
        - kind
        - title
        - body
        - tag
        - badge
        - machine
        - ts
      properties:
        kind:
          anyOf:
            - type: string
              enum:
                - needs_you
                - finished
                - failed
                - test
            - type: string
        title:
          description: Names the folder and the machine
          type: string
        body:
          description: The request, the reply or the error, as one line of plain text
          type: string
        tag:
          description: The same for the same cause, and unique across servers
          type: string
        badge:
          description: How many of this server's sessions wait for an answer
          type: integer
          format: int64
        machine:
          type: string
        ts:
          description: When it happened, in milliseconds since 1970
          type: integer
          format: int64
        folder:
          description: The last part of the session's `cwd`
          type: string
        sessionId:
          type: string
        sessionTitle:
          type: string
        pos:
          description: Of the event that caused it
          type: integer
          format: int64
        approvalId:
          description: The card to open
          type: string
    OpenRequests:
      title: OpenRequests
      description: What a session waits for. It holds until the next for that session
      type: object
      required:
        - type
        - id
        - events
      properties:
        type:
          type: string
          enum:
            - open_requests
        id:
          description: The session's
          type: string
        events:
          description: "None, once one of them is settled: attach to learn the rest"
          type: array
          items:
            $ref: "#/components/schemas/ApprovalRequest"
    OtherSize:
      title: OtherSize
      type: object
      required:
        - name
        - bytes
      properties:
        name:
          description: A file or folder in the data folder
          type: string
        bytes:
          type: integer
          format: int64
        partial:
          description: It has too many files to count in time, so it takes more than this
          type: boolean
    Outline:
      title: Outline
      type: object
      required:
        - prompts
        - more
      properties:
        prompts:
          description: The newest messages that began a turn, oldest first. Abandoned ones are left out
          type: array
          items:
            type: object
            required:
              - pos
              - text
              - at
            properties:
              pos:
                type: integer
                format: int64
              text:
                description: Its first 200 characters or, with no text, its attachments' names
                type: string
              at:
                description: When it was sent, in milliseconds since 1970
                type: integer
                format: int64
              damaged:
                description: A message is here that cannot be read. `text` is that of the notice `event_damaged`
                type: boolean
        more:
          description: There are earlier ones
          type: boolean
    OutsideSession:
      title: OutsideSession
      description: A session that was started outside Holdfast
      type: object
      required:
        - agentSessionId
        - cwd
        - title
      properties:
        agentSessionId:
          type: string
        cwd:
          type: string
        title:
          type: string
        updatedAt:
          description: When it last changed, in milliseconds since 1970
          type: integer
          format: int64
        openInTerminal:
          description: Another program has it open
          type: boolean
        sessionId:
          description: The session that it has been imported as
          type: string
    Paired:
      title: Paired
      type: object
      required:
        - token
        - device
      properties:
        token:
          type: string
        device:
          $ref: "#/components/schemas/Device"
    PairingCode:
      title: PairingCode
      type: object
      required:
        - code
        - link
        - expiresAt
      properties:
        code:
          description: To type. Case, spaces and dashes do not matter
          type: string
        link:
          description: Opens the app, with `#pair=CODE`
          type: string
        phoneLink:
          description: The link again, only if another device can reach it
          type: string
        expiresAt:
          description: When it stops working, in milliseconds since 1970
          type: integer
          format: int64
        deviceId:
          description: The id that the device gets when it redeems this code
          type: string
    PairRequest:
      title: PairRequest
      type: object
      required:
        - code
        - name
      properties:
        code:
          maxLength: 2200
          description: The code, or the whole link
          type: string
        name:
          minLength: 1
          maxLength: 64
          type: string
    PendingWipe:
      title: PendingWipe
      description: The session is gone, but its text is still on disk. Unless there is damage, it is wiped by itself
      type: object
      required:
        - code
        - message
      properties:
        code:
          anyOf:
            - type: string
              enum:
                - wiping
                - database_in_use
                - wipe_failed
                - storage_damaged
                - machine_away
            - type: string
        message:
          type: string
    Ping:
      title: Ping
      description: Sent at least every 25 s
      type: object
      required:
        - type
      properties:
        type:
          type: string
          enum:
            - ping
    Presence:
      title: Presence
      type: object
      required:
        - page
      properties:
        page:
          maxLength: 64
          description: Made up by the page, to tell it from others of its device
          type: string
        sessionId:
          maxLength: 64
          description: What it shows. Left out, the user has left
          type: string
        forMs:
          minimum: 1
          maximum: 120000
          description: How long it counts. 30 seconds by default
          type: integer
          format: int64
        seen:
          minimum: 0
          description: The newest `pos` that the user has seen. All of the log by default
          type: integer
          format: int64
    Preview:
      title: Preview
      type: object
      required:
        - port
      properties:
        port:
          minimum: 1
          maximum: 65535
          type: integer
          format: int64
    PreviewAddress:
      title: PreviewAddress
      description: Where browsers find previews, and the local port that it leads to
      type: object
      required:
        - url
        - port
      properties:
        url:
          maxLength: 2048
          description: An origin other than the app's
          type: string
        port:
          minimum: 1
          maximum: 65535
          type: integer
          format: int64
    PreviewLink:
      title: PreviewLink
      type: object
      required:
        - url
      properties:
        url:
          description: Works once, within a minute. Open it in a tab of its own
          type: string
    PreviewList:
      title: PreviewList
      type: object
      required:
        - previews
      properties:
        previews:
          description: What the session's own processes listen on, lowest port first
          type: array
          items:
            $ref: "#/components/schemas/Preview"
    PreviewNotice:
      title: PreviewNotice
      description: "If `preview` is of an error: its notice, with long values cut"
      type: object
      required:
        - code
        - values
      properties:
        code:
          type: string
        values:
          type: object
          additionalProperties: {}
    PreviewSetup:
      title: PreviewSetup
      description: Previews are off until both are set
      type: object
      properties:
        url:
          maxLength: 2048
          description: An origin other than the app's
          type: string
        port:
          minimum: 1
          maximum: 65535
          type: integer
          format: int64
    Problem:
      title: Problem
      description: Why nothing can be stored just now. It goes when writes work again. With `machine_away`, it only sums up `waiting`
      type: object
      required:
        - code
        - message
      properties:
        code:
          type: string
        message:
          type: string
    PublicUrl:
      title: PublicUrl
      type: object
      required:
        - url
      properties:
        url:
          maxLength: 2048
          type: string
        login:
          maxLength: 1024
          description: The proxy's `user:password`, to check past it. It is not stored
          type: string
    PublicUrlCheck:
      title: PublicUrlCheck
      type: object
      required:
        - verified
      properties:
        verified:
          description: False if a proxy asks for a password, which hides where it leads
          type: boolean
        socketsNeedPassword:
          description: The proxy asks sockets for its password too, which Safari does not send
          type: boolean
    PullRequest:
      title: PullRequest
      type: object
      required:
        - number
        - url
        - state
        - head
        - checks
      properties:
        number:
          type: integer
          format: int64
        url:
          type: string
        state:
          anyOf:
            - type: string
              enum:
                - open
                - merged
                - closed
            - type: string
        head:
          description: The commit that its checks are about
          type: string
        draft:
          description: It is not ready for review
          type: boolean
        conflicts:
          description: The forge cannot merge it into the base
          type: boolean
        checks:
          description: "The first 100: failed, then pending, then passed"
          type: array
          items:
            $ref: "#/components/schemas/Check"
    PushStatus:
      title: PushStatus
      type: object
      required:
        - publicKey
        - notifyUrl
      properties:
        publicKey:
          description: This server's `applicationServerKey`, in base64url
          type: string
        endpoint:
          description: That of the asking device, if it is subscribed
          type: string
        language:
          description: That of its subscription
          type: string
        notifyUrl:
          description: The server also posts to ntfy or a webhook
          type: boolean
    PushSubscription:
      title: PushSubscription
      description: What a browser's `PushSubscription.toJSON()` gives
      type: object
      required:
        - endpoint
        - keys
      properties:
        endpoint:
          maxLength: 2048
          type: string
        keys:
          type: object
          required:
            - p256dh
            - auth
          properties:
            p256dh:
              maxLength: 100
              type: string
            auth:
              maxLength: 30
              type: string
        language:
          maxLength: 35
          description: Of its notifications, as a BCP 47 tag. English if there is no such translation
          type: string
    Question:
      title: Question
      description: Answered with the label of an option or with free text; a list if `multiSelect`
      type: object
      required:
        - question
        - options
      properties:
        question:
          type: string
        header:
          description: A short name for it
          type: string
        options:
          type: array
          items:
            type: object
            required:
              - label
            properties:
              label:
                type: string
              description:
                type: string
              preview:
                description: What choosing it would look like
                type: string
        multiSelect:
          type: boolean
        optional:
          description: It may be left without a reply
          type: boolean
        accepts:
          description: On a field of a form. Any other reply is refused. `min` and `max` limit the number of replies if `multiSelect`, or else a number or the length of a text
          type: object
          required:
            - type
          properties:
            type:
              description: "`option` takes no free text"
              anyOf:
                - type: string
                  enum:
                    - text
                    - number
                    - integer
                    - option
                - type: string
            format:
              description: "For text: `email`, `uri`, `date` or `date-time`"
              type: string
            pattern:
              description: "For text: a regular expression"
              type: string
            min:
              type: number
            max:
              type: number
    QuestionInput:
      title: QuestionInput
      type: object
      required:
        - questions
      properties:
        questions:
          type: array
          items:
            $ref: "#/components/schemas/Question"
    RecentFolder:
      title: RecentFolder
      description: A folder, with what was last chosen for it
      type: object
      required:
        - path
        - agent
      properties:
        path:
          type: string
        agent:
          type: string
        mode:
          type: string
        model:
          type: string
        effort:
          type: string
        worktree:
          description: Its last session had a worktree
          type: boolean
    RecentFolders:
      title: RecentFolders
      type: object
      required:
        - folders
      properties:
        folders:
          type: array
          items:
            $ref: "#/components/schemas/RecentFolder"
    ReconnectMcp:
      title: ReconnectMcp
      description: Connect anew to one of the session's `mcpServers`
      type: object
      required:
        - type
        - id
        - server
      properties:
        type:
          type: string
          enum:
            - reconnect_mcp
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. In one session, a command with this id takes effect once
          type: string
        server:
          minLength: 1
          maxLength: 200
          type: string
    ReplayedEvent:
      title: ReplayedEvent
      anyOf:
        - $ref: "#/components/schemas/KnownReplayedEvent"
        - $ref: "#/components/schemas/UnknownFrame"
    RepositoryInfo:
      title: RepositoryInfo
      type: object
      required:
        - branches
      properties:
        branches:
          description: "What a worktree can start from, the remotes' too, by plain name: the 200 with the newest commits"
          type: array
          items:
            type: string
        current:
          description: The branch that the folder is on
          type: string
        base:
          description: "The base to offer: the one last chosen, or else `current`"
          type: string
        setup:
          description: The remembered set-up command. Empty if the user chose to have none
          type: string
        suggestedSetup:
          description: A set-up command that fits its lockfiles. It runs only if it is sent as `setup`
          type: string
    ResumeQueue:
      title: ResumeQueue
      description: Let held messages run
      type: object
      required:
        - type
        - id
      properties:
        type:
          type: string
          enum:
            - resume_queue
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. In one session, a command with this id takes effect once
          type: string
    Retracted:
      title: Retracted
      description: The agent withdrew finished blocks
      type: object
      required:
        - type
        - pos
        - ts
        - ids
      properties:
        type:
          type: string
          enum:
            - retracted
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        ids:
          type: array
          items:
            type: string
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    Rewind:
      title: Rewind
      description: Go back to just before the event at `to`. Refused while a turn runs
      type: object
      required:
        - type
        - id
        - to
      properties:
        type:
          type: string
          enum:
            - rewind
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. In one session, a command with this id takes effect once
          type: string
        to:
          minimum: 2
          description: Inside a turn, it stands for the turn's start
          type: integer
          format: int64
        files:
          description: Reverse what the turns since then changed. True by default
          type: boolean
        conversation:
          description: Abandon those turns, and have the agent forget them. True by default
          type: boolean
        seen:
          minimum: 0
          description: Refuses it if a turn or a rewind came after this `pos`
          type: integer
          format: int64
        force:
          description: Overwrite others' edits, and pass over turns that have no checkpoint
          type: boolean
    RewindFile:
      title: RewindFile
      type: object
      required:
        - path
        - action
      properties:
        path:
          type: string
        action:
          anyOf:
            - type: string
              enum:
                - restore
                - recreate
                - delete
            - type: string
        conflict:
          description: Someone else changed it too, so the rewind needs `force`
          type: boolean
    RewindPreview:
      title: RewindPreview
      type: object
      required:
        - to
        - files
        - skipped
      properties:
        to:
          description: "Where it would go back to: a position inside a turn stands for its start"
          type: integer
          format: int64
        files:
          type: array
          items:
            $ref: "#/components/schemas/RewindFile"
        skipped:
          type: array
          items:
            $ref: "#/components/schemas/SkippedFile"
        headMoved:
          $ref: "#/components/schemas/HeadMoved"
        uncovered:
          description: How many of the turns have no checkpoint. Their changes stay
          type: integer
          format: int64
        problem:
          $ref: "#/components/schemas/CheckpointProblem"
    Rewound:
      title: Rewound
      description: The session went back to how it was just before the event at `to`
      type: object
      required:
        - type
        - pos
        - ts
        - to
        - files
        - conversation
      properties:
        type:
          type: string
          enum:
            - rewound
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        to:
          type: integer
          format: int64
        files:
          type: boolean
        conversation:
          description: The events from `to` up to this one are abandoned
          type: boolean
        by:
          description: The name of the device that asked for it
          type: string
        checkpoint:
          $ref: "#/components/schemas/Checkpoint"
        paths:
          description: The first 100 files that it changed
          type: array
          items:
            type: string
        unrestored:
          description: The first 100 that were edited meanwhile, or could not be written
          type: array
          items:
            type: string
        skipped:
          description: The first 100
          type: array
          items:
            $ref: "#/components/schemas/SkippedFile"
        headMoved:
          $ref: "#/components/schemas/HeadMoved"
        uncovered:
          description: How many turns had no checkpoint, so that their changes stay
          type: integer
          format: int64
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    SearchResult:
      title: SearchResult
      type: object
      required:
        - sessionId
        - pos
        - snippet
        - matches
        - type
        - ts
        - title
        - cwd
      properties:
        sessionId:
          type: string
        pos:
          description: The event that matches
          type: integer
          format: int64
        snippet:
          description: One line of plain text around the match
          type: string
        matches:
          description: Where in the snippet, in UTF-16 units, ascending
          type: array
          items:
            $ref: "#/components/schemas/TextRange"
        type:
          description: The event's type, or `title` for the session's title, which has `pos` 1
          type: string
        ts:
          description: When the event happened, in milliseconds since 1970
          type: integer
          format: int64
        abandoned:
          description: It is in a turn that a rewind has abandoned
          type: boolean
        title:
          description: The session's
          type: string
        cwd:
          description: The session's
          type: string
    SearchResults:
      title: SearchResults
      type: object
      required:
        - results
      properties:
        results:
          description: "One per event: the session that was made last comes first, and in it the newest event"
          type: array
          items:
            $ref: "#/components/schemas/SearchResult"
        next:
          description: The cursor of the next page, if there is one
          type: string
        loose:
          description: No event has the text as it was typed. These have all its words, near each other
          type: boolean
        missing:
          $ref: "#/components/schemas/MissingSessions"
        indexing:
          description: "`wait` ran out, so results may be missing: how much is indexed, in percent"
          type: integer
          format: int64
    Send:
      title: Send
      description: Send a message. The command's id becomes the message's
      type: object
      required:
        - type
        - id
        - text
      properties:
        type:
          type: string
          enum:
            - send
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. In one session, a command with this id takes effect once
          type: string
        text:
          type: string
        delivery:
          description: During a turn, `queue` waits for its end and `steer` joins it
          type: string
          enum:
            - queue
            - steer
        at:
          minimum: 0
          maximum: 8640000000000000
          description: It stays in the queue until this time, in ms since 1970. A time that has passed means now
          type: integer
          format: int64
        replaces:
          minLength: 1
          maxLength: 128
          description: "An edit: it takes the place of this queued message, or is refused if that is no longer queued"
          type: string
        attachments:
          maxItems: 20
          type: array
          items:
            $ref: "#/components/schemas/AttachmentRef"
    ServerFrame:
      title: ServerFrame
      description: What a session's socket sends
      anyOf:
        - $ref: "#/components/schemas/KnownServerFrame"
        - $ref: "#/components/schemas/UnknownFrame"
    ServerInfo:
      title: ServerInfo
      type: object
      required:
        - machine
        - version
        - agents
      properties:
        machine:
          type: string
        version:
          type: string
        publicUrl:
          type: string
        agents:
          type: array
          items:
            $ref: "#/components/schemas/AgentInfo"
        sendsLater:
          description: It knows `at` and `replaces` of `send`, which an older server ignores
          type: boolean
        fleet:
          $ref: "#/components/schemas/FleetSummary"
    Session:
      title: Session
      type: object
      required:
        - id
        - machine
        - agent
        - cwd
        - title
        - running
        - status
        - queueHeld
        - head
        - createdAt
        - updatedAt
        - preview
        - archived
      properties:
        id:
          type: string
        machine:
          description: The machine that has its folder
          type: string
        agent:
          type: string
        cwd:
          type: string
        title:
          description: The start of the first message, until it is renamed
          type: string
        titleInherited:
          description: It is a fork that has not been renamed, so its title is made from its original's
          type: boolean
        running:
          description: True from the moment a message is taken until the agent is idle
          type: boolean
        status:
          anyOf:
            - type: string
              enum:
                - idle
                - starting
                - working
                - waiting
                - stopping
            - type: string
        queueHeld:
          description: Queued messages wait for `resume_queue`
          type: boolean
        head:
          description: The newest `pos`
          type: integer
          format: int64
        createdAt:
          description: When it was created, in milliseconds since 1970
          type: integer
          format: int64
        updatedAt:
          description: When it last had a message, a reply, an approval or the end of a turn, in milliseconds since 1970
          type: integer
          format: int64
        preview:
          description: One line of the newest message, reply, approval or error
          type: string
        previewNotice:
          $ref: "#/components/schemas/PreviewNotice"
        archived:
          type: boolean
        pinned:
          description: It stays at the top of the list
          type: boolean
        read:
          description: The newest `pos` that the user has read, on any device
          type: integer
          format: int64
        outcome:
          description: The last turn's `reason`. A rewind clears it
          anyOf:
            - type: string
              enum:
                - done
                - interrupted
                - error
            - type: string
        outcomePos:
          description: The `pos` of that turn's end. The session is unread while `read` is below it
          type: integer
          format: int64
        agentLost:
          description: That turn is `interrupted` because its agent went while no server ran, not by a Stop
          type: boolean
        changes:
          $ref: "#/components/schemas/ChangesSize"
        nextSendAt:
          description: When the first of the messages that were sent with `at` is due, in milliseconds since 1970
          type: integer
          format: int64
        scheduled:
          description: The `pos` of each queued message that waits for its time, and is not held
          type: array
          items:
            type: integer
            format: int64
        turnStartedAt:
          description: When the turn began, while one is under way, in milliseconds since 1970
          type: integer
          format: int64
        todos:
          $ref: "#/components/schemas/TodoProgress"
        away:
          description: Its machine is out of reach. It can be read, and a message to it waits
          type: boolean
        waiting:
          description: What waits for its machine to be back, in order
          type: array
          items:
            $ref: "#/components/schemas/WaitingCommand"
        mode:
          description: The permission mode, if one was chosen
          type: string
        model:
          description: The model, if one was chosen
          type: string
        effort:
          description: How hard the model is asked to think, if that was chosen
          type: string
        usage:
          $ref: "#/components/schemas/Usage"
        background:
          description: How many background tasks run, if any do
          type: integer
          format: int64
        tasks:
          description: The first 50 of them, if the agent names them
          type: array
          items:
            $ref: "#/components/schemas/BackgroundTask"
        mcpServers:
          description: The first 50, while an agent runs that reports them
          type: array
          items:
            $ref: "#/components/schemas/McpServer"
        continuing:
          description: Subagents are at work, and the agent will go on by itself when they report
          type: boolean
        agentSessionId:
          description: The agent's own id for the conversation
          type: string
        openInTerminal:
          description: Another program has it open. It is followed, and takes no message
          type: boolean
        waitsInTerminal:
          description: The terminal that has it open waits for an answer there
          type: boolean
        importing:
          description: "While its history is read: how much is done, in percent"
          type: integer
          format: int64
        branch:
          description: The branch that its own worktree is on, or `(detached at COMMIT)`
          type: string
        base:
          description: The branch that its worktree started from, and is merged into
          type: string
        git:
          $ref: "#/components/schemas/BranchSummary"
        rewinds:
          description: Its `rewound` events that abandoned turns, for a reader that has only a part of the log
          type: array
          items:
            $ref: "#/components/schemas/ConversationRewind"
        repository:
          description: The folder that its worktree was made from
          type: string
        problem:
          $ref: "#/components/schemas/Problem"
    SessionDeleted:
      title: SessionDeleted
      description: A session is gone
      type: object
      required:
        - type
        - id
      properties:
        type:
          type: string
          enum:
            - session_deleted
        id:
          type: string
    SessionInit:
      title: SessionInit
      description: "The anchor: always `pos` 1, and always replayed"
      type: object
      required:
        - type
        - pos
        - ts
        - agent
        - cwd
      properties:
        type:
          type: string
          enum:
            - session_init
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        agent:
          type: string
        cwd:
          type: string
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    SessionList:
      title: SessionList
      type: object
      required:
        - sessions
      properties:
        sessions:
          description: Those that wait for an answer first, then the newest first
          type: array
          items:
            $ref: "#/components/schemas/Session"
        next:
          description: The cursor of the next page, if there is one
          type: string
        missing:
          $ref: "#/components/schemas/MissingSessions"
    SessionSize:
      title: SessionSize
      type: object
      required:
        - id
        - bytes
      properties:
        id:
          type: string
        bytes:
          type: integer
          format: int64
    SessionState:
      title: SessionState
      description: The whole session, when more than its `head` changes
      type: object
      required:
        - type
        - session
      properties:
        type:
          type: string
          enum:
            - session_state
        session:
          $ref: "#/components/schemas/Session"
    Share:
      title: Share
      type: object
      required:
        - id
        - createdAt
        - expiresAt
        - viewers
      properties:
        id:
          type: string
        name:
          description: Whom it is for
          type: string
        createdAt:
          description: When it was made, in milliseconds since 1970
          type: integer
          format: int64
        expiresAt:
          description: When it ends by itself, in milliseconds since 1970
          type: integer
          format: int64
        viewers:
          description: Who is watching now
          type: array
          items:
            $ref: "#/components/schemas/Viewer"
    ShareLink:
      title: ShareLink
      type: object
      required:
        - id
        - createdAt
        - expiresAt
        - viewers
        - link
      properties:
        id:
          type: string
        name:
          description: Whom it is for
          type: string
        createdAt:
          description: When it was made, in milliseconds since 1970
          type: integer
          format: int64
        expiresAt:
          description: When it ends by itself, in milliseconds since 1970
          type: integer
          format: int64
        viewers:
          description: Who is watching now
          type: array
          items:
            $ref: "#/components/schemas/Viewer"
        link:
          description: Opens the conversation, with `#share=TOKEN`. It is given only this once
          type: string
        localOnly:
          description: The server has no address that another device can reach
          type: boolean
    ShareList:
      title: ShareList
      type: object
      required:
        - shares
      properties:
        shares:
          description: The newest first
          type: array
          items:
            $ref: "#/components/schemas/Share"
    SharesChanged:
      title: SharesChanged
      description: A session's shares or viewers changed. Only to `full` tokens
      type: object
      required:
        - type
        - id
      properties:
        type:
          type: string
          enum:
            - shares_changed
        id:
          description: The session's id
          type: string
    Skipped:
      title: Skipped
      description: "On a folded page: what its gaps hold"
      type: object
      required:
        - steps
        - failed
      properties:
        steps:
          description: The `pos` of each `tool_call` that is left out, but for subagents'
          type: array
          items:
            type: integer
            format: int64
        failed:
          description: The `pos` of each failed `tool_result` of such a call
          type: array
          items:
            type: integer
            format: int64
    SkippedFile:
      title: SkippedFile
      description: It may have changed, but stays as it is, since no snapshot holds it
      type: object
      required:
        - path
        - reason
      properties:
        path:
          type: string
        reason:
          anyOf:
            - type: string
              enum:
                - too_large
                - ignored
                - dependencies
                - repository
                - special
                - unreadable
                - own_file
            - type: string
    SlashCommand:
      title: SlashCommand
      type: object
      required:
        - name
        - description
      properties:
        name:
          description: Without the slash
          type: string
        description:
          type: string
        hint:
          description: What may follow it
          type: string
    Stamp:
      title: Stamp
      description: How an approval ended. Every resolved request that is read back has one
      type: object
      required:
        - outcome
        - ts
      properties:
        outcome:
          anyOf:
            - type: string
              enum:
                - allowed
                - denied
                - cancelled
            - type: string
        by:
          description: The name of the device that answered
          type: string
        ts:
          description: When it was resolved, in milliseconds since 1970
          type: integer
          format: int64
    StopTask:
      title: StopTask
      description: End one background task, and leave the rest
      type: object
      required:
        - type
        - id
        - taskId
      properties:
        type:
          type: string
          enum:
            - stop_task
        id:
          minLength: 1
          maxLength: 128
          description: Made by the client. In one session, a command with this id takes effect once
          type: string
        taskId:
          minLength: 1
          maxLength: 200
          type: string
    StructuredReplay:
      title: StructuredReplay
      description: One envelope of the history that an attach restores
      type: object
      required:
        - type
        - seq
        - last
        - truncated
        - running
        - oldest
        - resumed
        - events
      properties:
        type:
          type: string
          enum:
            - structured_replay
        seq:
          minimum: 0
          description: Counts the envelopes of this replay from 0
          type: integer
          format: int64
        last:
          type: boolean
        truncated:
          description: Events before `oldest` were left out
          type: boolean
        running:
          description: As it was on attach
          type: boolean
        oldest:
          description: Where the unbroken run starts. Events before it are pins
          type: integer
          format: int64
        resumed:
          description: "Holds only what follows `after`: keep your own `oldest` and `truncated`"
          type: boolean
        events:
          type: array
          items:
            $ref: "#/components/schemas/ReplayedEvent"
        session:
          $ref: "#/components/schemas/Session"
    TerminalCommand:
      title: TerminalCommand
      description: What a terminal's socket takes
      oneOf:
        - $ref: "#/components/schemas/TerminalInput"
        - $ref: "#/components/schemas/TerminalPaste"
        - $ref: "#/components/schemas/TerminalResize"
        - $ref: "#/components/schemas/TerminalDrawn"
      discriminator:
        propertyName: type
        mapping:
          terminal_input: "#/components/schemas/TerminalInput"
          terminal_paste: "#/components/schemas/TerminalPaste"
          terminal_resize: "#/components/schemas/TerminalResize"
          terminal_drawn: "#/components/schemas/TerminalDrawn"
    TerminalDrawn:
      title: TerminalDrawn
      description: All up to this mark is on screen. Without it, the output stops coming
      type: object
      required:
        - type
        - mark
      properties:
        type:
          type: string
          enum:
            - terminal_drawn
        mark:
          minimum: 0
          description: Grows with each frame. Return it in `terminal_drawn`
          type: integer
          format: int64
    TerminalFrame:
      title: TerminalFrame
      description: What a terminal's socket sends
      anyOf:
        - $ref: "#/components/schemas/KnownTerminalFrame"
        - $ref: "#/components/schemas/UnknownFrame"
    TerminalInput:
      title: TerminalInput
      description: Keys, as an xterm sends them
      type: object
      required:
        - type
        - text
      properties:
        type:
          type: string
          enum:
            - terminal_input
        text:
          maxLength: 16384
          type: string
        binary:
          description: Each character is one byte, rather than UTF-8
          type: boolean
    TerminalOutput:
      title: TerminalOutput
      description: What the shell has written since
      type: object
      required:
        - type
        - text
        - mark
      properties:
        type:
          type: string
          enum:
            - terminal_output
        text:
          type: string
        mark:
          minimum: 0
          description: Grows with each frame. Return it in `terminal_drawn`
          type: integer
          format: int64
    TerminalPaste:
      title: TerminalPaste
      description: Pasted text. It is bracketed if the program has asked for that
      type: object
      required:
        - type
        - text
      properties:
        type:
          type: string
          enum:
            - terminal_paste
        text:
          maxLength: 16384
          type: string
    TerminalResize:
      title: TerminalResize
      description: Sets the size, for every device
      type: object
      required:
        - type
        - cols
        - rows
      properties:
        type:
          type: string
          enum:
            - terminal_resize
        cols:
          minimum: 2
          maximum: 500
          type: integer
          format: int64
        rows:
          minimum: 1
          maximum: 200
          type: integer
          format: int64
    TerminalScreen:
      title: TerminalScreen
      description: A part of a picture that replaces all that is shown
      type: object
      required:
        - type
        - cols
        - rows
        - text
        - last
        - mark
      properties:
        type:
          type: string
          enum:
            - terminal_screen
        cols:
          type: integer
          format: int64
        rows:
          type: integer
          format: int64
        text:
          description: Joined, the parts reset an xterm of this size and draw the picture
          type: string
        last:
          type: boolean
        mark:
          minimum: 0
          description: Grows with each frame. Return it in `terminal_drawn`
          type: integer
          format: int64
    TextDelta:
      title: TextDelta
      description: More text for a draft. Drafts are not logged
      type: object
      required:
        - type
        - id
        - kind
        - text
      properties:
        type:
          type: string
          enum:
            - text_delta
        id:
          type: string
        kind:
          description: The type that it will be logged as
          anyOf:
            - type: string
              enum:
                - assistant_text
                - thinking
            - type: string
        text:
          type: string
        reset:
          description: Start the draft afresh
          type: boolean
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
    TextRange:
      title: TextRange
      type: object
      required:
        - start
        - end
      properties:
        start:
          type: integer
          format: int64
        end:
          type: integer
          format: int64
    Thinking:
      title: Thinking
      description: A finished block of thinking; replaces the draft with its id
      type: object
      required:
        - type
        - pos
        - ts
        - id
        - text
      properties:
        type:
          type: string
          enum:
            - thinking
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        id:
          type: string
        text:
          type: string
        partial:
          description: It was cut short
          type: boolean
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    TodoProgress:
      title: TodoProgress
      description: The agent's to-do list, if the running or last turn touched it
      type: object
      required:
        - done
        - total
      properties:
        done:
          type: integer
          format: int64
        total:
          type: integer
          format: int64
    ToolCall:
      title: ToolCall
      description: The agent calls a tool
      type: object
      required:
        - type
        - pos
        - ts
        - id
        - name
        - input
      properties:
        type:
          type: string
          enum:
            - tool_call
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        id:
          type: string
        name:
          type: string
        input: {}
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    ToolResult:
      title: ToolResult
      description: What the call with this id gave
      type: object
      required:
        - type
        - pos
        - ts
        - id
        - name
        - output
      properties:
        type:
          type: string
          enum:
            - tool_result
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        id:
          type: string
        name:
          type: string
        output:
          type: string
        isError:
          type: boolean
        attachments:
          type: array
          items:
            $ref: "#/components/schemas/Attachment"
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    Transcript:
      title: Transcript
      type: object
      required:
        - events
      properties:
        events:
          type: array
          items:
            $ref: "#/components/schemas/LoggedEvent"
        more:
          description: "On a page: there are more events in that direction"
          type: boolean
        skipped:
          $ref: "#/components/schemas/Skipped"
    TurnEnd:
      title: TurnEnd
      description: Closes the turn's open calls, but not background work or its approvals
      type: object
      required:
        - type
        - pos
        - ts
        - reason
      properties:
        type:
          type: string
          enum:
            - turn_end
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        reason:
          anyOf:
            - type: string
              enum:
                - done
                - interrupted
                - error
            - type: string
        checkpoint:
          $ref: "#/components/schemas/Checkpoint"
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    TurnStart:
      title: TurnStart
      description: The agent began to work, on a message or by itself
      type: object
      required:
        - type
        - pos
        - ts
      properties:
        type:
          type: string
          enum:
            - turn_start
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    UncommittedFile:
      title: UncommittedFile
      type: object
      required:
        - path
        - status
      properties:
        path:
          description: From the top of the repository. A rename is a deletion and an addition
          type: string
        status:
          anyOf:
            - type: string
              enum:
                - added
                - modified
                - deleted
                - conflicted
            - type: string
        staged:
          description: Some of the change is staged
          type: boolean
    UncomparedPath:
      title: UncomparedPath
      type: object
      required:
        - path
        - reason
      properties:
        path:
          description: A folder stands for all that is in it
          type: string
        reason:
          description: "`too_large`, `ignored`, `dependencies`, `repository`, `special`, `unreadable`, `own_file`, or `worktree` for one that the agent moved to"
          type: string
    UnknownFrame:
      title: UnknownFrame
      description: A type from a later version. Show nothing for it, but let its `pos` move the cursor
      type: object
      required:
        - type
      properties:
        type:
          type: string
        pos:
          type: integer
          format: int64
        ts:
          type: integer
          format: int64
    Usage:
      title: Usage
      type: object
      properties:
        costUsd:
          description: The whole session's cost, as the agent estimates it
          type: number
        contextTokens:
          type: integer
          format: int64
        contextLimit:
          type: integer
          format: int64
        limit:
          $ref: "#/components/schemas/UsageLimit"
    UsageLimit:
      title: UsageLimit
      type: object
      required:
        - status
      properties:
        status:
          anyOf:
            - type: string
              enum:
                - allowed
                - near
                - reached
            - type: string
        used:
          description: "How much of it is used: 1 is all"
          type: number
        window:
          description: The agent's name for this limit, such as `five_hour` or `seven_day`
          type: string
        resetsAt:
          description: When it resets. After that, the rest says nothing, in milliseconds since 1970
          type: integer
          format: int64
        overage:
          description: Work goes on past it, as extra usage that is charged
          type: boolean
    UserMessage:
      title: UserMessage
      description: A message, at the place where the agent took it
      type: object
      required:
        - type
        - pos
        - ts
        - id
        - text
      properties:
        type:
          type: string
          enum:
            - user_message
        pos:
          minimum: 1
          description: "The place in the log: 1, 2, 3, … with no holes"
          type: integer
          format: int64
        ts:
          description: When it was committed, in milliseconds since 1970
          type: integer
          format: int64
        id:
          type: string
        text:
          type: string
        attachments:
          type: array
          items:
            $ref: "#/components/schemas/Attachment"
        by:
          description: The name of the device that sent it
          type: string
        steer:
          description: It joined a running turn
          type: boolean
        at:
          description: When an imported event first happened, in milliseconds since 1970
          type: integer
          format: int64
        parent:
          description: "On a subagent's output: the id of the call that started it"
          type: string
        full:
          $ref: "#/components/schemas/FullEvent"
    Viewer:
      title: Viewer
      type: object
      required:
        - since
        - address
      properties:
        since:
          description: When it connected, in milliseconds since 1970
          type: integer
          format: int64
        userAgent:
          description: What its browser calls itself
          type: string
        address:
          description: Its IP address, or a proxy's if the server has no `--trust-proxy`
          type: string
    WaitingAttachment:
      title: WaitingAttachment
      type: object
      required:
        - blob
      properties:
        blob:
          type: string
        name:
          type: string
    WaitingCommand:
      title: WaitingCommand
      type: object
      required:
        - id
        - type
        - by
      properties:
        id:
          type: string
        type:
          description: The command's `type`
          type: string
        by:
          description: The device that sent it
          type: string
        text:
          description: The start of a message
          type: string
        attachments:
          description: How many a message has
          type: integer
          format: int64
        at:
          description: When a message is to be sent, if its machine is back by then, in milliseconds since 1970
          type: integer
          format: int64
        settings:
          description: The fields of a `configure`
          type: object
          additionalProperties: {}
    WaitingMessage:
      title: WaitingMessage
      type: object
      required:
        - text
      properties:
        text:
          type: string
        attachments:
          description: Each can be fetched as one of the session's blobs, also once the message is cancelled
          type: array
          items:
            $ref: "#/components/schemas/WaitingAttachment"
    Worktree:
      title: Worktree
      description: It goes with its session, unless it has uncommitted or unmerged work, is locked or is in use
      type: object
      required:
        - path
        - branch
        - uncommitted
        - unmerged
      properties:
        path:
          type: string
        branch:
          description: The branch that it is on, or `(detached at COMMIT)`
          type: string
        uncommitted:
          description: It has changes or files that are in no commit, ignored ones too
          type: boolean
        unmerged:
          description: How many commits only its own branch or its detached HEAD has
          type: integer
          format: int64
        name:
          description: What to remove it by
          type: string
        ownBranch:
          description: The branch that was made for it, if that goes when it is removed. No other does
          type: string
        detached:
          description: It is on no branch
          type: boolean
        files:
          description: The first 100 uncommitted paths. One that ends in `/` is a whole folder
          type: array
          items:
            type: string
        moreFiles:
          description: How many more there are
          type: integer
          format: int64
        commits:
          description: The newest 20 unmerged commits, each as its short id and subject
          type: array
          items:
            type: string
        caches:
          description: "Paths that do not keep it: caches such as `node_modules/`, and untouched copies and products of its set-up"
          type: array
          items:
            type: string
        sessions:
          description: The ids of the sessions that work in it
          type: array
          items:
            type: string
        locked:
          description: "`git worktree lock` keeps it"
          type: boolean
        problem:
          description: Why git cannot read it. All that it holds then counts as uncommitted
          type: string
        fingerprint:
          description: Stands for the work that is named here. Give it as `discard` to remove that work
          type: string
    WorktreeList:
      title: WorktreeList
      type: object
      required:
        - worktrees
      properties:
        worktrees:
          type: array
          items:
            $ref: "#/components/schemas/Worktree"
