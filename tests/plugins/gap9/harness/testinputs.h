void *testInputVector[1];
