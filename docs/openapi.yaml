openapi: 3.0.3
info:
  title: Sandglass
  version: 0.1.0
  description: >
    See api.md for keys, rates, errors and streams. `x-access` marks the routes that need an account's key
    (account_key) or the home's socket (operator_only). An unknown key in a body or a query is refused.
security:
  - key: []
paths:
  /v1/sandboxes:
    post:
      summary: Make a sandbox, or a run if it has steps
      parameters:
        - $ref: "#/components/parameters/wait"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/CreateRequest"}}}
      responses:
        "201": {$ref: "#/components/responses/Sandbox"}
        default: {$ref: "#/components/responses/Error"}
    get:
      summary: List sandboxes, newest first
      parameters:
        - {name: all, in: query, description: Also those that have ended, schema: {type: boolean}}
        - {name: before, in: query, description: The last id of the page before, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Sandboxes"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}:
    parameters: &id
      - $ref: "#/components/parameters/id"
    get:
      summary: Describe a sandbox
      parameters:
        - $ref: "#/components/parameters/wait"
      responses: &sandbox
        "200": {$ref: "#/components/responses/Sandbox"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: End a sandbox in any state; its record, logs and bundle stay
      responses: *sandbox
  /v1/sandboxes/{id}/source:
    parameters: *id
    put:
      summary: Upload the source that the sandbox waits for
      requestBody: &tar_body
        content: {application/x-tar: {}}
      responses: *sandbox
  /v1/sandboxes/{id}/extend:
    parameters: *id
    post:
      summary: Move the time limit
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [by], properties: {by: {$ref: "#/components/schemas/Duration"}}}
      responses: *sandbox
  /v1/sandboxes/{id}/secrets:
    parameters: *id
    post:
      summary: Give later commands more secrets
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [secrets]
              properties:
                secrets:
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string}
                      value: {type: string}
                      users: {$ref: "#/components/schemas/Texts"}
      responses: *sandbox
  /v1/sandboxes/{id}/run:
    parameters: *id
    get:
      summary: What was kept of the request, masked and with no environment values
      responses:
        "200": {description: The run file is under spec, content: {application/json: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/ack:
    parameters: *id
    post:
      summary: Acknowledge a lost run
      x-access: account_key
      responses: *sandbox
  /v1/sandboxes/{id}/push:
    parameters: *id
    post:
      summary: Send a file to the operator's object store, and verify it there
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [path], properties: {path: {type: string}, user: {type: string}}}
      responses:
        "201":
          description: The file
          content: {application/json: {schema: {$ref: "#/components/schemas/PushedFile"}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/sandboxes/{id}/pause:
    parameters: *id
    post:
      summary: Save the sandbox and free its VM; the next call to its guest resumes it
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                memory: {type: boolean, default: true}
      responses: *sandbox
  /v1/sandboxes/{id}/resume:
    parameters: *id
    post:
      summary: Let a paused sandbox go on
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                memory: {type: boolean, default: true}
                timeout: {$ref: "#/components/schemas/Duration"}
      responses: *sandbox
  /v1/sandboxes/{id}/resize:
    parameters: *id
    post:
      summary: Move it to another class; the reply also has lost_variables
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                class: {oneOf: [{type: string}, {$ref: "#/components/schemas/Size"}]}
                clean: {type: boolean}
      responses: *sandbox
  /v1/sandboxes/{id}/forks:
    parameters: *id
    post:
      summary: Make copies of it as it is now
      parameters:
        - $ref: "#/components/parameters/wait"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                count: {type: integer, minimum: 1, maximum: 16}
                memory: {type: boolean, default: true}
                timeout: {$ref: "#/components/schemas/Duration"}
                queue: {type: boolean, default: true}
      responses:
        "201": {$ref: "#/components/responses/Sandboxes"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/cells:
    parameters: *id
    post:
      summary: Run a code cell
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                code: {type: string}
                language: {type: string, enum: [python, r]}
                timeout: {$ref: "#/components/schemas/Duration"}
      responses:
        "200": {description: "stdout, stderr, values, plots, error, timed_out, restarted and truncated"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/snapshots:
    parameters: *id
    post:
      summary: Take a snapshot
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                memory: {type: boolean, default: true}
                index: {type: boolean}
                name: {type: string}
      responses:
        "201": {description: The snapshot}
        default: {$ref: "#/components/responses/Error"}
  /v1/snapshots:
    get:
      summary: List snapshots, newest first
      parameters:
        - {name: before, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {description: The snapshots}
        default: {$ref: "#/components/responses/Error"}
  /v1/snapshots/{snapshot}:
    parameters: &snapshot
      - {name: snapshot, in: path, required: true, schema: {type: string}}
    get:
      summary: Describe a snapshot, given by its id or name
      responses:
        "200": {description: The snapshot}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Delete it; what started from it is unharmed
      responses:
        "200": {description: The snapshot}
        default: {$ref: "#/components/responses/Error"}
  /v1/snapshots/{snapshot}/files:
    parameters: *snapshot
    get:
      summary: Read a file of its index
      parameters:
        - {name: path, in: query, schema: {type: string}}
      responses:
        "200": {description: The bytes}
        default: {$ref: "#/components/responses/Error"}
  /v1/snapshots/{snapshot}/files/list:
    parameters: *snapshot
    get:
      summary: List its index
      parameters:
        - {name: path, in: query, schema: {type: string}}
      responses:
        "200": {description: A bundle's manifest}
        default: {$ref: "#/components/responses/Error"}
  /v1/snapshots/{snapshot}/files/search:
    parameters: *snapshot
    get:
      summary: Search its index for a text
      parameters:
        - {name: path, in: query, schema: {type: string}}
        - {name: text, in: query, schema: {type: string}}
        - {name: ignore_case, in: query, schema: {type: boolean}}
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {description: "A list of path, line and text"}
        default: {$ref: "#/components/responses/Error"}

  /v1/sandboxes/{id}/network:
    parameters: *id
    put:
      summary: Change the network policy
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Network"}}}
      responses:
        "200": {description: The policy}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/egress:
    parameters: *id
    get:
      summary: List connections or denials, a page at a time
      parameters:
        - {name: denied, in: query, schema: {type: boolean}}
        - {name: offset, in: query, schema: {type: integer}}
      responses:
        "200": {description: "entries, next and unlisted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/tunnels:
    parameters: *id
    post:
      summary: Connect to a guest's port, or to its sshd; input goes to the stdin route of that name
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                port: {type: integer}
                ssh_public_key: {type: string, description: In place of a port}
                user: {type: string}
      responses:
        "200": {description: Frames}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/ssh-host-key:
    parameters: *id
    get:
      summary: The host key that SSH is to expect
      parameters:
        - {name: user, in: query, schema: {type: string}}
      responses:
        "200": {description: The key}
        default: {$ref: "#/components/responses/Error"}

  /v1/sandboxes/{id}/commands:
    parameters: *id
    get:
      summary: The commands that are running, oldest first
      responses:
        "200":
          description: The commands
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Command"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Run a command; the header Sandglass-Command has its name
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ExecRequest"}}}
      responses: &output
        "200":
          description: The command with its output, or frames as they come if Accept asks for them
          content:
            application/json: {schema: {$ref: "#/components/schemas/Command"}}
            application/vnd.sandglass.frames: {}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/commands/{name}:
    parameters: &id_and_name
      - $ref: "#/components/parameters/id"
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      summary: A command's receipt, also after the sandbox has ended
      parameters:
        - {name: wait, in: query, description: Not before the command has ended, schema: {type: boolean}}
      responses: &command
        "200":
          description: The command
          content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Cancel a command
      responses: *command
  /v1/sandboxes/{id}/commands/{name}/output:
    parameters: *id_and_name
    get:
      summary: Follow a command's output
      parameters:
        - $ref: "#/components/parameters/offset"
      responses: *output
  /v1/sandboxes/{id}/commands/{name}/stdin:
    parameters: *id_and_name
    post:
      summary: Write to a command's standard input
      parameters:
        - $ref: "#/components/parameters/offset"
        - {name: eof, in: query, description: Close the input afterwards, schema: {type: boolean}}
      requestBody: &bytes_body
        content: {application/octet-stream: {}}
      responses: *command
  /v1/sandboxes/{id}/commands/{name}/signal:
    parameters: *id_and_name
    post:
      summary: Signal a command's process group
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [signal], properties: {signal: {type: string, example: TERM}}}
      responses: *command
  /v1/sandboxes/{id}/commands/{name}/resize:
    parameters: *id_and_name
    post:
      summary: Resize a command's terminal
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Terminal"}}}
      responses: *command

  /v1/sandboxes/{id}/files:
    parameters: *id
    get:
      summary: Read a file
      parameters:
        - &path {name: path, in: query, required: true, description: In the guest, schema: {type: string}}
        - &user {name: user, in: query, schema: {type: string, default: agent}}
        - $ref: "#/components/parameters/offset"
        - {name: length, in: query, schema: {type: integer}}
      responses:
        "200": {description: The exact bytes, content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Replace a file
      parameters: [*path, *user, &mode {name: mode, in: query, description: In octal, schema: {type: string}}]
      requestBody: *bytes_body
      responses: &done
        "200": {description: Done}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a file or folder
      parameters: [*path, *user, &recursive {name: recursive, in: query, schema: {type: boolean}}]
      responses: *done
  /v1/sandboxes/{id}/files/stat:
    parameters: *id
    get:
      summary: Describe a file
      parameters: [*path, *user, {name: follow, in: query, description: Follow a link, schema: {type: boolean}}]
      responses: &object
        "200": {description: A JSON document, content: {application/json: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/files/list:
    parameters: *id
    get:
      summary: List a folder
      parameters: [*path, *user, *recursive]
      responses: &lines
        "200": {description: A JSON object a line, content: {application/x-ndjson: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/files/watch:
    parameters: *id
    get:
      summary: Follow changes to a file or folder
      parameters: [*path, *user, *recursive]
      responses: *lines
  /v1/sandboxes/{id}/files/move:
    parameters: *id
    post:
      summary: Move a file or folder
      parameters: [*path, *user, {name: to, in: query, required: true, schema: {type: string}}]
      responses: *done
  /v1/sandboxes/{id}/files/mkdir:
    parameters: *id
    post:
      summary: Make a folder with its parents
      parameters: [*path, *user, *mode]
      responses: *done
  /v1/sandboxes/{id}/archive:
    parameters: *id
    get:
      summary: Pack a folder
      parameters: [*path, *user]
      responses: &tar
        "200": {description: A tar archive, content: {application/x-tar: {}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Unpack into a folder
      parameters: [*path, *user]
      requestBody: *tar_body
      responses: *done

  /v1/sandboxes/{id}/logs:
    parameters: *id
    get:
      summary: Read or follow the masked log
      parameters:
        - {name: step, in: query, description: Only this step or command, schema: {type: string}}
        - {name: tail, in: query, description: Only this many last lines, schema: {type: integer}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
        - $ref: "#/components/parameters/offset"
        - {name: skip, in: query, description: Leave out this many bytes of output, schema: {type: integer}}
        - {name: follow, in: query, description: Go on until the end, schema: {type: boolean}}
        - {name: until, in: query, description: Go on until this state, schema: {$ref: "#/components/schemas/State"}}
        - {name: hold, in: query, description: Keep an attached sandbox alive meanwhile, schema: {type: boolean}}
      responses: &events
        "200":
          description: Events, in the form that Accept asks for
          content: {application/x-ndjson: {}, text/plain: {}, application/vnd.sandglass.frames: {}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/console:
    parameters: *id
    get:
      summary: The masked console of every attempt
      responses: *events
  /v1/sandboxes/{id}/bundle:
    parameters: *id
    get:
      summary: The bundle, with its manifest first
      responses: *tar
  /v1/sandboxes/{id}/bundle/manifest:
    parameters: *id
    get:
      summary: What the bundle has and what it leaves out
      responses: *object
  /v1/sandboxes/{id}/bundle/files/{sha256}:
    parameters:
      - $ref: "#/components/parameters/id"
      - {name: sha256, in: path, required: true, schema: {type: string}}
    get:
      summary: One file of the bundle, by the hash that the manifest gives it
      responses:
        "200": {description: Its bytes, content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/metrics:
    parameters: *id
    get:
      summary: The guest's use of CPU, memory and disk over time, oldest first
      parameters:
        - {name: since, in: query, description: Only later samples, schema: {$ref: "#/components/schemas/Time"}}
      responses:
        "200": {description: The samples, content: {application/json: {schema: {type: array, items: {type: object}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sandboxes/{id}/previews:
    parameters: *id
    post:
      summary: The `url` of a port's preview, with its `token` unless it is `public`
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                port: {type: integer, description: "Left out, `public` is about every port"}
                public: {type: boolean, description: "Left out, it stays as it is"}
      responses: *object

  /v1/sign-in-links:
    post:
      summary: The `path` of a link that signs one browser in to the page as the caller, within 5 minutes
      responses:
        "201": {description: The link, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/batches:
    post:
      summary: Submit up to 1,000 runs, all or none
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/CreateRequest"
                - type: object
                  required: [list]
                  properties:
                    list: {type: string, description: Each entry is laid over the other fields}
                    format: {type: string, enum: [yaml, csv], default: yaml}
                    list_name: {type: string, description: What errors call the list}
      responses:
        "201": {$ref: "#/components/responses/Sandboxes"}
        default: {$ref: "#/components/responses/Error"}
  /v1/batches/{batch}:
    parameters: &batch
      - {name: batch, in: path, required: true, schema: {type: string}}
    get:
      summary: A batch's runs, in the order of its list
      parameters:
        - $ref: "#/components/parameters/wait"
      responses: &sandboxes
        "200": {$ref: "#/components/responses/Sandboxes"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Cancel what is left of a batch
      responses: *sandboxes
  /v1/batches/{batch}/source:
    parameters: *batch
    put:
      summary: Upload the source that all its runs wait for
      requestBody: *tar_body
      responses: *done

  /v1/limits:
    get:
      summary: The plan, the ceilings, what is spent, and each class with its price and whether it is available
      parameters:
        - &account {name: account, in: query, description: For the operator, schema: {type: string}}
      responses: *object
  /v1/usage:
    get:
      summary: Metered seconds and their cost, by month and project
      parameters:
        - *account
        - &project {name: project, in: query, schema: {type: string}}
        - {name: month, in: query, schema: {type: string, example: 2027-01}}
      responses: *object
  /v1/audit:
    get:
      summary: The audit log, newest first
      x-access: account_key
      parameters:
        - *account
        - *project
        - {name: before, in: query, description: The last number of the page before, schema: {type: integer}}
        - $ref: "#/components/parameters/limit"
      responses: *object
  /v1/keys:
    post:
      summary: Make a key; only this reply has the key itself
      x-access: operator_only
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                account: {type: string, default: local}
                project: {type: string}
                name: {type: string}
                rate: {type: integer, description: Requests a minute in each bucket}
      responses:
        "201": {description: The key, content: {application/json: {}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      summary: List keys
      x-access: operator_only
      responses: *object
  /v1/keys/{key}:
    parameters:
      - {name: key, in: path, required: true, description: Its id, schema: {type: string}}
    delete:
      summary: Revoke a key
      x-access: operator_only
      responses: *object

  /v1/images:
    get:
      summary: List images
      responses: *object
    post:
      summary: Build an image; the last line has the image or the error
      x-access: operator_only
      requestBody:
        content:
          application/json:
            schema: &build
              type: object
              required: [recipe]
              properties:
                recipe: {type: string}
                architecture: {type: string}
                release: {type: string}
                fresh: {type: boolean}
                candidate: {type: boolean}
      responses: *lines
  /v1/images/manifest:
    get:
      summary: An image's packages and checks
      parameters:
        - {name: image, in: query, required: true, schema: {type: string}}
        - {name: architecture, in: query, schema: {type: string}}
      responses: *object
  /v1/images/import:
    post:
      summary: Import a container image or a disk; the last line has the image or the error
      x-access: operator_only
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [source]
              properties:
                source: {type: string, description: "docker://REF, or an absolute path on the host"}
                name: {type: string}
                architecture: {type: string}
                candidate: {type: boolean}
      responses: *lines
  /v1/images/update:
    post:
      summary: Build afresh, test and promote; the last line has the image or the error
      x-access: operator_only
      requestBody:
        content:
          application/json:
            schema: *build
      responses: *lines
  /v1/images/test:
    post:
      summary: Test an image; the last line has the report or the error
      x-access: operator_only
      requestBody:
        content:
          application/json:
            schema: &image
              type: object
              required: [image]
              properties: {image: {type: string}, architecture: {type: string}}
      responses: *lines
  /v1/images/push:
    post:
      summary: Send an image to the object store
      x-access: operator_only
      requestBody:
        content:
          application/json:
            schema: *image
      responses: *lines
  /v1/images/pull:
    post:
      summary: Fetch an image from the object store by its digest, and verify it
      x-access: operator_only
      requestBody:
        content:
          application/json:
            schema: *image
      responses: *lines
  /v1/deliveries:
    post:
      summary: Claim a run's name in the object store; CONFLICT if another claimant has ever had it
      x-access: operator_only
      requestBody: &delivery
        content:
          application/json:
            schema:
              type: object
              required: [name, claimant]
              properties: {name: {type: string}, claimant: {type: string}}
      responses: *object
  /v1/sandboxes/{id}/deliver:
    parameters: *id
    post:
      summary: Send the bundle and record of a sandbox that has ended to the object store, under a claimed name
      x-access: operator_only
      requestBody: *delivery
      responses:
        "200":
          description: The objects
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/PushedFile"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/images/promote:
    post:
      summary: Point a tested image's name at it
      x-access: operator_only
      requestBody:
        content:
          application/json:
            schema: *image
      responses: *object
  /v1/images/rollback:
    post:
      summary: Point a name at its previous image
      x-access: operator_only
      requestBody:
        content:
          application/json:
            schema: *image
      responses: *object
  /v1/images/gc:
    post:
      summary: Remove the images and templates that nothing needs
      x-access: operator_only
      responses: *object
  /v1/architecture:
    get:
      summary: What the architecture auto means for a project
      parameters:
        - {name: project, in: query, schema: {type: string}}
      responses: *object
    post:
      summary: Choose it
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties: {project: {type: string}, architecture: {type: string}, reason: {type: string}}
      responses: *object
  /v1/doctor:
    post:
      summary: What `sandglass doctor` finds, as the supervisor's user
      x-access: operator_only
      responses: *object
  /v1/supervisor:
    get:
      summary: The supervisor's version and pid
      x-access: operator_only
      responses: *object
    delete:
      summary: Stop the supervisor; sandboxes keep running
      x-access: operator_only
      responses: *done
  /v1/drain:
    get:
      summary: Whether the host is `draining`, and how many sandboxes are `at_work`
      x-access: operator_only
      parameters:
        - {name: wait, in: query, description: Not before none is or the drain is cancelled, schema: {type: boolean}}
      responses: *object
    put:
      summary: Take no new work
      x-access: operator_only
      responses: *object
    delete:
      summary: Take new work again
      x-access: operator_only
      responses: *object

components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    wait: {name: wait, in: query, description: Not before this state, schema: {$ref: "#/components/schemas/State"}}
    limit: {name: limit, in: query, schema: {type: integer, default: 100, maximum: 1000}}
    offset: {name: offset, in: query, description: Where to start, schema: {type: integer}}
  responses:
    Sandbox:
      description: The sandbox
      content: {application/json: {schema: {$ref: "#/components/schemas/Sandbox"}}}
    Sandboxes:
      description: The sandboxes
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Sandbox"}}}}
    Error:
      description: What is wrong
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Duration: {description: Seconds or a text such as 5m, oneOf: [{type: number}, {type: string}]}
    Bytes: {description: Bytes or a text such as 4GB, oneOf: [{type: integer}, {type: string}]}
    Time: {type: string, format: date-time}
    Texts: {type: array, items: {type: string}}
    Pairs: {type: object, additionalProperties: {type: string}}
    State: {type: string, enum: [queued, booting, running, paused, ended]}
    Terminal: {type: object, properties: {rows: {type: integer}, columns: {type: integer}}}
    Size:
      type: object
      properties:
        cores: {type: integer}
        memory: {$ref: "#/components/schemas/Bytes"}
        disk: {$ref: "#/components/schemas/Bytes"}
        gpus: {type: integer}
    PushedFile:
      type: object
      properties: {path: {type: string}, url: {type: string}, size: {type: integer}, sha256: {type: string}}
    Network:
      oneOf:
        - {type: string, enum: [default, none]}
        - {type: object, properties: {mode: {type: string}, allow: {$ref: "#/components/schemas/Texts"}}}
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
        subject: {type: string, description: The JSON pointer of a bad field or the path of a file}
        errno: {type: string}
    Steps:
      type: array
      items:
        oneOf:
          - {type: string}
          - type: object
            properties:
              name: {type: string}
              run: {type: string}
              argv: {$ref: "#/components/schemas/Texts"}
              user: {type: string}
              timeout: {$ref: "#/components/schemas/Duration"}
              env: {$ref: "#/components/schemas/Pairs"}
              network: {$ref: "#/components/schemas/Network"}
              continue_on_error: {type: boolean}
    CreateRequest:
      type: object
      properties:
        project: {type: string, default: default}
        image: {type: string, default: base}
        class: {oneOf: [{type: string}, {$ref: "#/components/schemas/Size"}]}
        timeout: {$ref: "#/components/schemas/Duration"}
        source:
          type: object
          properties: {upload: {type: boolean}, repo: {type: string}, commit: {type: string}, shallow: {type: boolean}}
        branches: {type: array, items: {description: An object with name and steps}}
        from: {type: string, description: The id or name of a snapshot}
        cache: {type: boolean, description: Use the project's dependency cache}
        snapshot: {type: boolean, description: Keep a snapshot of the state after the last step}
        idle_pause: {$ref: "#/components/schemas/Duration"}
        pause_at_limit: {type: boolean}
        env: {$ref: "#/components/schemas/Pairs"}
        runner_env: {$ref: "#/components/schemas/Pairs"}
        agent_env: {$ref: "#/components/schemas/Pairs"}
        secrets: {type: array, items: {description: A name or an object with name and users}}
        secret_values: {$ref: "#/components/schemas/Pairs"}
        network: {$ref: "#/components/schemas/Network"}
        setup: {$ref: "#/components/schemas/Steps"}
        steps: {$ref: "#/components/schemas/Steps"}
        bundle: {$ref: "#/components/schemas/Texts"}
        labels: {$ref: "#/components/schemas/Pairs"}
        request_id: {type: string, description: Sending it again gives the same sandbox}
        attached: {type: boolean, description: It ends if no client holds its log}
        arch: {type: string, default: auto}
        location: {type: string, default: auto}
        project_secrets: {$ref: "#/components/schemas/Texts"}
        queue: {type: boolean, default: true, description: If false it gets a 429 rather than wait}
        check: {type: boolean, description: Run only the set-up}
        confirm: {type: boolean, description: Start although the project has a lost run}
        retry_of: {type: string, description: The id of the run that this one repeats}
        remaining: {type: boolean, description: Only the steps that retry_of did not start}
    ExecRequest:
      type: object
      properties:
        argv: {$ref: "#/components/schemas/Texts"}
        script: {type: string}
        user: {type: string, default: agent}
        cwd: {type: string}
        env: {$ref: "#/components/schemas/Pairs"}
        timeout: {$ref: "#/components/schemas/Duration"}
        default_timeout: {$ref: "#/components/schemas/Duration"}
        terminal: {$ref: "#/components/schemas/Terminal"}
        stdin: {type: boolean}
        merge: {type: boolean}
        raw: {type: boolean}
        name: {type: string}
        request_id: {type: string, description: Sending it again does not run the command again}
        detach: {type: boolean}
        offset: {type: integer}
    Command:
      type: object
      properties:
        name: {type: string}
        command: {type: string}
        user: {type: string}
        step: {type: boolean}
        state: {type: string, enum: [pending, running, ended, skipped]}
        started_at: {$ref: "#/components/schemas/Time"}
        ended_at: {$ref: "#/components/schemas/Time"}
        result:
          type: object
          properties:
            reason: {type: string, enum: [exited, signalled, timeout, out_of_memory, cancelled, not_started, lost]}
            exit_code: {type: integer}
            signal: {type: integer}
            error: {$ref: "#/components/schemas/Error"}
            wall_time: {type: number}
            cpu_time: {type: number}
            peak_memory: {type: integer}
            out_of_memory: {type: boolean}
            disk_full: {type: boolean}
            output_open: {type: boolean}
            masked: {type: integer}
        output_size: {type: integer}
        stdout: {type: string, description: Named stdout_base64 if it is not UTF-8}
        stderr: {type: string, description: Named stderr_base64 if it is not UTF-8}
        truncated: {type: boolean}
    Sandbox:
      type: object
      properties:
        id: {type: string}
        account: {type: string}
        project: {type: string}
        labels: {$ref: "#/components/schemas/Pairs"}
        image: {type: string}
        image_digest: {type: string}
        class: {type: string}
        size: {$ref: "#/components/schemas/Size"}
        architecture: {type: string}
        accelerator: {type: string, enum: [kvm, emulation]}
        attached: {type: boolean}
        attempts: {type: integer}
        state: {$ref: "#/components/schemas/State"}
        reason:
          type: string
          enum: [succeeded, failed, released, time_limit, out_of_budget, cancelled, boot_failed, lease_lost, vm_lost,
                 host_fault]
        fault: {type: string, enum: [none, workload, limit, platform]}
        message: {type: string}
        exit_code: {type: integer}
        time_limit: {type: number}
        created_at: {$ref: "#/components/schemas/Time"}
        ready_at: {$ref: "#/components/schemas/Time"}
        ends_at: {$ref: "#/components/schemas/Time"}
        deadline_at: {$ref: "#/components/schemas/Time"}
        ended_at: {$ref: "#/components/schemas/Time"}
        keeper_pid: {type: integer, description: For the operator}
        qemu_pid: {type: integer, description: For the operator}
        network: {$ref: "#/components/schemas/Network"}
        steps: {type: array, items: {$ref: "#/components/schemas/Command"}}
        bundle: {type: object}
        usage: {type: object}
        current_command: {type: string}
        setup_steps: {type: integer, description: How many of the first steps are set-up}
        location: {type: string}
        waiting: {type: string, description: Why it is still queued}
        started_at: {$ref: "#/components/schemas/Time"}
        batch: {type: string}
        retry_of: {type: string}
        price: {type: number, description: An hour}
        free: {type: boolean, description: It fills in for a run that the platform lost}
        metered: {type: object, properties: {seconds: {type: integer}, cost: {type: number}}}
        advice: {type: object, properties: {class: {type: string}, reason: {type: string}, applied: {type: boolean}}}
        warnings: {$ref: "#/components/schemas/Texts"}
        loss:
          type: object
          properties: {doubts: {$ref: "#/components/schemas/Texts"}, acknowledged_by: {type: string}}
        pushed: {type: array, items: {$ref: "#/components/schemas/PushedFile"}}
        outputs_expired: {type: boolean}
        checkout: {type: object, properties: {repo: {type: string}, commit: {type: string}, folder: {type: string}}}
        paused_at: {$ref: "#/components/schemas/Time"}
        time_used: {type: number, description: Of the limit before the last pause}
        resumes: {type: integer}
        idle_pause: {type: number}
        from: {type: string, description: The snapshot or sandbox that it started from}
        snapshot: {type: string}
        branches: {$ref: "#/components/schemas/Pairs"}
