"""The tables of jobs and nodes, from the schedulers' routine records and the incidents."""
