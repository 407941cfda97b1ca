tests:
  - name: echoes
    call: echo
    args: {message: hi}
    expect:
      - path: $.content[0].text
        contains: hi
  - name: shouts
    call: echo
    args: {message: hi}
    expect:
      - path: $.content[0].text
        equals: HI
