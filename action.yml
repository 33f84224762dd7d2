name: Ethogram review
description: Says what a pull request broke or missed, what it does to behaviour, and which tests bear on it.
inputs:
  base:
    description: The commit or range to compare with. The default suits the merge commit of a pull request.
    default: HEAD^1
  repo:
    description: The project's folder.
    default: .
  request:
    description: What the change is for.
    default: ${{ github.event.pull_request.title }}
  sarif:
    description: Also write SARIF to this file.
    default: ""
  comment:
    description: Also keep the review in one comment on the pull request. It needs `pull-requests` write permission.
    default: "false"
  fail:
    description: Fail the step when something is broken or probably missed, or could not be checked.
    default: "true"
outputs:
  status:
    description: The exit status of `ethogram check`.
    value: ${{ steps.review.outputs.status }}
  review:
    description: The path of the review, in Markdown.
    value: ${{ steps.review.outputs.review }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with: {python-version: "3.12", update-environment: false}
    - name: Install Ethogram
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv ethogram
        scripts=ethogram/bin; [ -d "$scripts" ] || scripts=ethogram/Scripts
        "$scripts/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "ETHOGRAM=$PWD/$scripts/ethogram" >> "$GITHUB_ENV"
    - id: review
      name: Review the change
      shell: bash
      env: # as variables, so that a title is never read as a command
        BASE: ${{ inputs.base }}
        PROJECT: ${{ inputs.repo }}
        REQUEST: ${{ inputs.request }}
        SARIF: ${{ inputs.sarif }}
      run: |
        review="$RUNNER_TEMP/ethogram-review.md"; status=0
        printf %s "$REQUEST" |
          "$ETHOGRAM" check - --base="$BASE" --repo="$PROJECT" ${SARIF:+--sarif="$SARIF"} --markdown > "$review" ||
          status=$?
        cat "$review" >> "$GITHUB_STEP_SUMMARY"
        printf 'status=%s\nreview=%s\n' "$status" "$review" >> "$GITHUB_OUTPUT"
    - name: Comment
      if: inputs.comment == 'true' && github.event.pull_request
      continue-on-error: true # a pull request from a fork has no permission to write
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        REVIEW: ${{ steps.review.outputs.review }}
      run: |
        [ -s "$REVIEW" ] || exit 0
        issues="repos/$GITHUB_REPOSITORY/issues"
        ours='.[] | select(.user.type == "Bot" and (.body | startswith("### Ethogram: "))) | .id'
        id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
        if [ -n "$id" ]; then gh api --silent -X PATCH "$issues/comments/$id" -F "body=@$REVIEW"
        else gh api --silent "$issues/$NUMBER/comments" -F "body=@$REVIEW"; fi
    - name: Pass or fail
      if: inputs.fail == 'true'
      shell: bash
      env:
        STATUS: ${{ steps.review.outputs.status }}
      run: exit "$STATUS"
