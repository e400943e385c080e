"""Step 4, explain: the title, the evidence and the advice of a finding."""
