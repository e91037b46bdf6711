openapi: 3.1.0
info:
  description: 'We can inspect only some of these events, and the attacker adapts, so which ones?


    Every error is an RFC 9457 problem document, whose `detail` gives the cause and then the remedy.'
  title: Spotcheck
  version: 0.1.0
tags:
- name: health
  description: Probes and metrics.
paths:
  /healthz:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
              example:
                status: ok
        default:
          $ref: '#/components/responses/Problem'
      summary: Check that the process answers
      tags:
      - health
      operationId: check_health
  /readyz:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
              example:
                status: ready
                checks:
                  data_dir: ok
        default:
          $ref: '#/components/responses/Problem'
      summary: Check that the service can decide
      description: 'It answers 503 when the data directory is gone. Without Redis, or with a full disk, it can still
        decide,

        and answers 200 with the status `degraded`.'
      tags:
      - health
      operationId: check_readiness
components:
  schemas:
    Problem:
      type: object
      properties:
        type:
          type: string
        title:
          type: string
          description: The name of the status.
        status:
          type: integer
        detail:
          type: string
          description: The cause, and then the remedy.
        field:
          type: string
          description: The option or event field at fault.
        row:
          type: integer
          description: The position of the event at fault, counted from 0.
      required:
      - detail
      - status
      - title
      - type
      additionalProperties: false
    PaginationMetadata:
      type: object
      properties:
        total:
          type: integer
          description: Total number of items.
        total_pages:
          type: integer
          description: Total number of pages.
        first_page:
          type: integer
          description: First available page number.
        last_page:
          type: integer
          description: Last available page number.
        page:
          type: integer
          description: Current page number.
        previous_page:
          type: integer
          description: Previous page number.
        next_page:
          type: integer
          description: Next page number.
      additionalProperties: false
    Health:
      type: object
      properties:
        status:
          type: string
          enum:
          - ok
      required:
      - status
      additionalProperties: false
    Readiness:
      type: object
      properties:
        status:
          type: string
          enum:
          - ready
          - degraded
        checks:
          type: object
          additionalProperties:
            type: string
      required:
      - checks
      - status
      additionalProperties: false
  responses:
    Problem:
      description: A problem
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: about:blank
            title: Unprocessable Entity
            status: 422
            detail: No event has the field 'risk'. Check its spelling.
            field: risk
  securitySchemes:
    key:
      type: http
      scheme: bearer
