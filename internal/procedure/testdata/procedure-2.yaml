version: 2
name: remind
revision: 3
variables:
  site: https://club.example
  groups: Juniors, Seniors
  password: {secret: true}
steps:
  - call: sign-in
    with:
      user: treasurer
    as: account
  - each: '{{groups}}'
    as: group
    remember: false
    steps:
      - open: '{{site}}/members?group={{group}}'
      - paginate: link "Next"
        also: class="next"
        as: page
        max: 50
        timeout: 2s
        steps:
          - table: members
            columns: [Id, Name, Dues]
          - each: '{{members}}'
            as: member
            key: '{{member.Id}}'
            max: 100
            steps:
              - if: {value: '{{member.Dues}}', equals: overdue}
                then:
                  - click: button "Remind" near="{{member.Name}}"
                    writes: POST {{site}}/reminders
                  - collect:
                      Name: '{{member.Name}}'
                      Page: '{{page.number}}'
                else:
                  - collect: '{{member}}'
  - each: [Archive, Print]
    steps:
      - hover: link "{{item}}"
answer: Reminded as {{account.greeting}}
procedures:
  sign-in:
    revision: 1
    variables:
      site: {}
      user: {}
      password: {secret: true}
    steps:
      - open: '{{site}}/login'
      - fill: textbox "User"
        value: '{{user}}'
        sign_in: true
      - fill: textbox "Password"
        value: '{{password}}'
        submit: true
        sign_in: true
      - read: greeting
        from: heading
